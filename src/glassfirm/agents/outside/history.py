"""An outside agent's attempt, rebuilt from its events. Starting and resuming are the same."""

from collections import Counter
from collections.abc import Iterable

from glassfirm.agents import transcript
from glassfirm.agents.transcript import Transcript, one_line, types_of
from glassfirm.records.controls import Asked
from glassfirm.records.outside import HandedIn, Permitted, SessionOpened, TurnEnded
from glassfirm.records.payload import Payload
from glassfirm.records.transcript import MessageSent, ModelReplied, Text, ToolCall

TYPES = (*transcript.TYPES, *types_of(Asked, SessionOpened, Permitted, TurnEnded, HandedIn))
_RECALLED = 30
_WIDTH = 200


class History(Transcript):
    """The transcript, plus what only an outside agent has: sessions, permissions and hand-ins.

    A turn here is one run of the agent's program, which holds many of the transcript's `turns`.
    """

    def __init__(self, events: Iterable[Payload]) -> None:
        self.session: str | None = None
        self.under_way = False
        """Whether a turn has begun that the agent did not end."""
        self.ended: str | None = None
        """Why the last turn ended, until the agent is told something new."""
        self.said = ""
        """The agent's words since its last tool call in this turn."""
        self.calls = 0
        self.verdicts: list[MessageSent] = []
        """What it was told after its last accepted turn, and after a rejected one since."""
        self._handed: HandedIn | None = None
        self.unread: list[MessageSent] = []
        self.permitted: Counter[str] = Counter()
        """How many answers the agent has had for each action."""
        self.asked: Asked | None = None
        """A request that the agent has had no answer to."""
        self.refused: list[str] = []
        """The calls that a person has refused in this turn, each with their reason."""
        self.denials = 0
        """How many turns in a row ended on such a refusal."""
        self.rejections = 0
        """How many times in a row the checks have rejected its work."""
        super().__init__(events)

    def add(self, data: Payload) -> None:
        super().add(data)
        match data:
            case SessionOpened():
                self.session, self.under_way, self.said = data.session, True, ""
            case MessageSent():
                self._add_message(data)
            case ModelReplied():
                self._add_reply(data)
            case Asked():
                self.asked = data
            case Permitted():
                self.permitted[data.action] += 1
                self.asked = None
                if not data.allowed and data.call_id in self.unfinished:
                    denied = self.unfinished[data.call_id]
                    self.refused.append(f"{step(denied)}\n{data.message}".strip())
            case TurnEnded():
                self.ended, self.under_way, self.unread = data.reason, False, []
                if self.refused:
                    self.denials += 1
            case HandedIn():
                self.rejections = 0 if data.accepted else self.rejections + 1
                self.denials, self._handed = 0, data

    def _add_message(self, message: MessageSent) -> None:
        self.unread.append(message)
        self.ended, self.under_way, self.asked, self.refused = None, False, None, []
        if message.kind == "steer" or not self._handed:
            return
        if self._handed.accepted:
            self.verdicts.clear()
        elif self.rejections > 1:
            del self.verdicts[-1:]  # the rejection before this one
        self.verdicts.append(message)
        self._handed = None

    def _add_reply(self, reply: ModelReplied) -> None:
        if reply.parts:
            self.unread = []
        for part in reply.parts:
            if isinstance(part, ToolCall):
                self.calls, self.said = self.calls + 1, ""
            elif isinstance(part, Text):
                self.said += part.text

    @property
    def steps(self) -> list[str]:
        return [line for turn in self.turns for line in turn.steps(step, _WIDTH)]

    def from_the_start(self) -> list[str]:
        """The prompt and a record of the work so far, for a session that remembers nothing."""
        assert self.prompt
        texts = [self.prompt.instructions, self.prompt.brief]
        if steps := "\n".join(self.steps[-_RECALLED:]):
            texts.append(
                "# So far\nYou began this in an earlier session, and your files are as you left "
                f"them. Your last steps:\n{steps}"
            )
        told = (*self.steering, *self.verdicts)
        return texts + [message.text for message in told if message not in self.unread]


def step(call: ToolCall) -> str:
    return f"- {call.name} {one_line(call.arguments, _WIDTH)}"
