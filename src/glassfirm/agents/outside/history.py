"""An outside agent's attempt, rebuilt from its events. Starting and resuming are the same."""

from collections import Counter
from collections.abc import Iterable

from glassfirm.records.controls import Asked
from glassfirm.records.outside import HandedIn, Permitted, SessionOpened, TurnEnded
from glassfirm.records.payload import Payload
from glassfirm.records.transcript import (
    MessageSent,
    ModelReplied,
    Prompted,
    Text,
    ToolCall,
    ToolFinished,
)

TYPES = tuple(
    kind.model_fields["type"].default
    for kind in (
        *(Prompted, MessageSent, ModelReplied, ToolFinished, Asked),
        *(SessionOpened, Permitted, TurnEnded, HandedIn),
    )
)
_RECALLED = 30


class History:
    def __init__(self, events: Iterable[Payload]) -> None:
        self.prompt = ""
        self.session: str | None = None
        self.under_way = False
        """A turn has begun, and the agent did not end it."""
        self.ended: str | None = None
        """Why the last turn ended, until something has been made of that."""
        self.said = ""
        self.steps: list[str] = []
        self.calls = 0
        self.unfinished: dict[str, ToolCall] = {}
        self.steering: list[MessageSent] = []
        self.verdicts: list[MessageSent] = []
        """What it was told after its last accepted turn, and after a rejected one since."""
        self._handed: HandedIn | None = None
        self.unread: list[MessageSent] = []
        self.permitted: Counter[str] = Counter()
        self.asked: Asked | None = None
        """A request that the agent has had no answer to."""
        self.refused: list[str] = []
        """The calls that a person has rejected in this turn, each with their reason."""
        self.denials = 0
        """Turns in a row that ended on such a rejection."""
        self.rejections = 0
        """Of its work by the checks, in a row."""
        for data in events:
            self.add(data)

    def add(self, data: Payload) -> None:
        match data:
            case Prompted():
                self.prompt = f"{data.instructions}\n\n{data.brief}"
            case SessionOpened():
                self.session, self.under_way, self.said = data.session, True, ""
            case MessageSent():
                self._add_message(data)
            case ModelReplied():
                self._add_reply(data)
            case ToolFinished():
                call = self.unfinished.pop(data.call_id)
                outcome = _line(data.text) if data.error else "ok"
                self.steps.append(f"{step(call)}: {outcome}")
            case Asked():
                self.asked = data
            case Permitted():
                self.permitted[data.action] += 1
                self.asked = None
                if not data.allowed and (denied := self.unfinished.get(data.call_id)):
                    self.refused.append(f"{step(denied)}\n{data.message}".strip())
            case TurnEnded():
                self.ended, self.under_way, self.unread = data.reason, False, []
                self.denials += bool(self.refused)
            case HandedIn():
                self.rejections = 0 if data.accepted else self.rejections + 1
                self.denials, self._handed = 0, data

    def _add_message(self, message: MessageSent) -> None:
        self.unread.append(message)
        self.ended, self.under_way, self.asked, self.refused = None, False, None, []
        if message.kind == "steer":
            self.steering.append(message)
        elif handed := self._handed:
            accepted = self.verdicts[:-1] if self.rejections > 1 else self.verdicts
            self.verdicts, self._handed = [*([] if handed.accepted else accepted), message], None

    def _add_reply(self, reply: ModelReplied) -> None:
        self.unread = [] if reply.parts else self.unread
        for part in reply.parts:
            if isinstance(part, ToolCall):
                self.unfinished[part.id] = part
                self.calls, self.said = self.calls + 1, ""
            elif isinstance(part, Text):
                self.said += part.text
                self.steps.append(f"- you said: {_line(part.text)}")

    @property
    def steered(self) -> int:
        return len(self.steering)

    @property
    def record(self) -> str:
        """For a session that remembers nothing. No model writes it, so it invents nothing."""
        steps = "\n".join(self.steps[-_RECALLED:])
        told = [m.text for m in (*self.steering, *self.verdicts) if m not in self.unread]
        intro = (
            "# So far\nYou began this in an earlier session, and your files are as you left them."
        )
        return "\n\n".join([f"{intro} Your last steps:\n{steps}"] * bool(steps) + told)


def step(call: ToolCall) -> str:
    return f"- {call.name} {_line(call.arguments)}"


def _line(text: str) -> str:
    return " ".join(text[:200].split())
