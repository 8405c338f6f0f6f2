"""The tables. `events` is the truth; all that `streams` and `views` show can be rebuilt from it.

Their names have a prefix because DBOS keeps its own tables in the same SQLite file.
"""

import sqlalchemy as sa

metadata = sa.MetaData()

streams = sa.Table(
    "journal_streams",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("company_id", sa.String, nullable=False, index=True),
    sa.Column("last_seq", sa.BigInteger, nullable=False),
    sa.Column("epoch", sa.BigInteger, nullable=False, server_default="0"),
    # What changes with every model call is kept apart from the large view.
    sa.Column("usage", sa.Text, nullable=False),
    sa.Column("seconds", sa.Float, nullable=False),
    sa.Column("month", sa.String, nullable=False),
    sa.Column("month_tokens", sa.BigInteger, nullable=False),
    sa.Column("month_cost", sa.Float, nullable=False),
)

events = sa.Table(
    "journal_events",
    metadata,
    sa.Column("stream", sa.String, sa.ForeignKey("journal_streams.id"), primary_key=True),
    sa.Column("seq", sa.BigInteger, primary_key=True),
    sa.Column("type", sa.String, nullable=False),
    sa.Column("attempt_id", sa.String),
    sa.Column("body", sa.Text, nullable=False),
)

views = sa.Table(
    "journal_views",
    metadata,
    sa.Column("stream", sa.String, sa.ForeignKey("journal_streams.id"), primary_key=True),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("status", sa.String, nullable=False),
    sa.Column("due", sa.Boolean, nullable=False, index=True),
    sa.Column("asking", sa.Boolean, nullable=False, index=True),
    sa.Column("created_at", sa.String, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
)

users = sa.Table(
    "journal_users",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("token_hash", sa.String, unique=True),
    sa.Column("created_at", sa.String, nullable=False),
)
