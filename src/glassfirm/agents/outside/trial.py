"""Starting an outside agent only to see that it opens a session. It is given no task."""

from glassfirm.agents.outside.client import Broken, started
from glassfirm.agents.outside.gateway import Gateway
from glassfirm.agents.outside.types import OutsidePlace
from glassfirm.base.errors import Invalid
from glassfirm.base.output import clip
from glassfirm.base.secrets import Mask


async def try_out(place: OutsidePlace) -> str:
    """Describe the agent once it has opened a session, or raise `Invalid` with why it cannot."""
    program = place.program
    gateway = Gateway(program, None)
    mask = Mask([gateway.key, *program.secrets])
    try:
        async with started(gateway, place.sandbox, place.access, mask) as client:
            session = await client.open(place.access.cwd, None)
    except Broken as broken:
        raise Invalid(clip(mask(f"The outside agent {program.name} {broken}"), 2000)) from None
    reach = "the whole network" if program.table.network else "no other network"
    forgets = " It cannot restore a session, so each turn starts from the brief."
    return mask(
        f"{program.name} ({session.program[:200]}) opens a session. "
        f"It has {program.endpoint.name} and {reach}.{'' if session.restorable else forgets}"
    )
