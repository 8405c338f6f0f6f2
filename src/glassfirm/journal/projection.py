"""The rows that stand for a stream's state, so that lists and pages need no fold."""

from typing import Any

import sqlalchemy as sa

from glassfirm.journal.database import is_shared, migrate, take_time, writing
from glassfirm.journal.heads import Head
from glassfirm.journal.tables import events, streams, views
from glassfirm.state.agenda import needs_driver
from glassfirm.state.goal import GoalState
from glassfirm.state.views import company_view, goal_view

UPDATE_STREAM = streams.update().where(streams.c.id == sa.bindparam("stream"))
_DELETE_VIEW = views.delete().where(views.c.stream == sa.bindparam("stream"))
_INSERT_VIEW = views.insert()


def stream_row(head: Head) -> dict[str, Any]:
    state = head.state
    assert state
    attempts = state.attempts
    return {
        "company_id": state.company_id if isinstance(state, GoalState) else state.id,
        "last_seq": head.seq,
        "created_at": head.born,
        "usage": attempts.usage.model_dump_json(),
        "seconds": state.seconds if isinstance(state, GoalState) else 0,
        "month": attempts.month,
        "month_tokens": attempts.month_usage.tokens,
        "month_cost": attempts.month_usage.known_cost_usd,
    }


def view_row(head: Head) -> dict[str, Any]:
    state = head.state
    assert state
    row = {
        "stream": head.stream,
        "status": state.status,
        "due": needs_driver(state),
        "created_at": head.born,
    }
    if isinstance(state, GoalState):
        view = goal_view(state, head.seq)
        return row | {"kind": "goal", "asking": bool(view.requests), "body": view.model_dump_json()}
    body = company_view(state, head.seq).model_dump_json()
    return row | {"kind": "company", "asking": False, "body": body}


def save_views(connection: sa.Connection, rows: list[dict[str, Any]]) -> None:
    connection.execute(_DELETE_VIEW, [{"stream": row["stream"]} for row in rows])
    connection.execute(_INSERT_VIEW, rows)


def rebuild(connection: sa.Connection) -> int:
    """Make every row again from the events alone. Returns the number of streams."""
    take_time(connection)
    ids = connection.scalars(sa.select(streams.c.id).order_by(streams.c.id).with_for_update()).all()
    for stream in ids:
        seq = connection.scalar(sa.select(sa.func.max(events.c.seq)).filter_by(stream=stream))
        head = Head(stream).advanced(connection, seq or 0)
        connection.execute(UPDATE_STREAM, {"stream": stream} | stream_row(head))
        save_views(connection, [view_row(head)])
    return len(ids)


def upgrade(database: sa.Engine) -> None:
    """Bring the tables, and what they show, to this version's format."""
    with writing(database) as connection:
        if not migrate(connection):
            return
        rebuild(connection)
    if not is_shared(database):
        # `database.check` reads the format from the main file alone.
        with database.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(FULL)")
