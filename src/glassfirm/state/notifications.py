"""The notifications that a goal owes. They follow from its events, so no crash can lose one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from glassfirm.records.controls import Answered, Asked
from glassfirm.records.events import Event
from glassfirm.records.goals import GoalStatusChanged
from glassfirm.records.notifications import NotificationFailed, NotificationSent, Subscribed

News = Literal["waiting", "completed", "failed"]


@dataclass(frozen=True)
class Notification:
    webhook: str
    about: int
    """The `seq` of the event that it tells of."""
    news: News
    reason: str
    request_id: str | None
    at: datetime
    due: datetime
    tries: int = 0


@dataclass(frozen=True)
class Outbox:
    webhooks: tuple[str, ...] = ()
    owed: tuple[Notification, ...] = ()
    """The oldest first. A wait that is over before it could be told of is dropped."""
    asked: tuple[Asked, ...] = ()
    """The requests that were told of, and have no answer."""

    def apply(self, event: Event) -> "Outbox":
        data = event.data
        if isinstance(data, Subscribed):
            return Outbox(data.webhooks)
        match data if self.webhooks else None:
            case Asked() as asked if all(asked.id != other.id for other in self.asked):
                outbox = replace(self, asked=(*self.asked, asked))
                return outbox._with(event, "waiting", asked.title, asked.id)
            case Answered(id=id):
                outbox = replace(self, asked=tuple(a for a in self.asked if a.id != id))
                return outbox._only(each for each in self.owed if each.request_id != id)
            case GoalStatusChanged(status="completed" | "failed" as status, reason=reason):
                outbox = self._only(each for each in self.owed if each.news != "waiting")
                return replace(outbox, asked=())._with(event, status, reason or "")
            case GoalStatusChanged(status=status, reason=reason, on_request=on_request):
                outbox = self._only(n for n in self.owed if n.request_id or n.news != "waiting")
                told = bool(self.asked) and on_request is not False
                waits = status == "blocked" and not told
                return outbox._with(event, "waiting", reason or "") if waits else outbox
            case NotificationSent() | NotificationFailed() as result:
                return self._after(result, event.at)
        return self

    def _with(self, event: Event, news: News, reason: str, request: str | None = None) -> "Outbox":
        new = (
            Notification(webhook, event.seq, news, reason, request, event.at, event.at)
            for webhook in self.webhooks
        )
        return self._only([*self.owed, *new])

    def _after(self, result: NotificationSent | NotificationFailed, at: datetime) -> "Outbox":
        owed = []
        for each in self.owed:
            if (each.webhook, each.about) != (result.webhook, result.about):
                owed.append(each)
            elif isinstance(result, NotificationFailed) and result.retry_in is not None:
                due = at + timedelta(seconds=result.retry_in)
                owed.append(replace(each, tries=each.tries + 1, due=due))
        return self._only(owed)

    def _only(self, owed: Iterable[Notification]) -> "Outbox":
        return replace(self, owed=tuple(owed))
