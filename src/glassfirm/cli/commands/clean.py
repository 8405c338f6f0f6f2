"""`glassfirm clean`."""

from glassfirm.base.output import size
from glassfirm.cli.display.terminal import err, out, waiting
from glassfirm.cli.options import Json
from glassfirm.cli.session.connection import connect
from glassfirm.cli.session.signals import asynchronous

_KINDS = {
    "copies": "working copies that were left over",
    "caches": "environments and caches that no goal uses",
    "commits": "commits that no goal names",
    "leftovers": "temporary and orphaned folders",
    "inputs": "uploads that no goal uses",
    "database": "free pages of the database",
}


@asynchronous
async def clean(as_json: Json = False) -> None:
    """Free the disk space that no goal needs. Goals can go on running, and none loses anything."""
    async with connect() as api:
        with waiting("Cleaning…"):
            cleaned = await api.call("POST", "/clean")
    if as_json:
        out.json(cleaned)
        return
    for each in cleaned["freed"]:
        out.say(f"{size(each['bytes']):>10}  {_KINDS.get(each['kind'], each['kind'])}")
    out.say(f"Freed {size(cleaned['bytes'])}." if cleaned["bytes"] else "Nothing to free.")
    for note in cleaned["notes"]:
        err.say((note, "yellow"))
    err.say(("`glassfirm goal delete` and `company delete` free what goals hold.", "dim"))
