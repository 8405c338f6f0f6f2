"""`glassfirm notify`."""

import secrets
from datetime import UTC, datetime

from glassfirm.base.errors import Invalid
from glassfirm.cli.display.terminal import DONE, FAILED, out
from glassfirm.cli.session.signals import asynchronous


@asynchronous
async def notify() -> int:
    """Send a test message to each webhook in the data folder's webhooks.toml."""
    from glassfirm.notifications.send import Message, Subject, post
    from glassfirm.notifications.webhooks import FILE, Webhooks
    from glassfirm.settings import load_settings

    home = load_settings().home
    known, status = Webhooks.load(home), DONE
    if not known.webhooks:
        raise Invalid(f"There is no webhook. Add a [webhooks.NAME] table to {home / FILE}.")
    subject = Subject(
        goal_id="", company_id="", title="This webhook works.", reason="", link=known.address(home)
    )
    message = Message(
        id=f"test-{secrets.token_hex(5)}", type="test", timestamp=datetime.now(UTC), data=subject
    )
    for name, webhook in known.webhooks.items():
        trouble = await post(webhook, message)
        out.say(f"{name}: ", (trouble.problem, "red") if trouble else ("sent", "green"))
        status = FAILED if trouble else status
    return status
