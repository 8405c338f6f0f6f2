"""The journal, its views, the users and the workers."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "journal_streams",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("company_id", sa.String, nullable=False),
        sa.Column("last_seq", sa.BigInteger, nullable=False),
        sa.Column("epoch", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("worker", sa.String, index=True),
        sa.Column("created_at", sa.String, nullable=False),
        sa.Column("usage", sa.Text, nullable=False),
        sa.Column("seconds", sa.Float, nullable=False),
        sa.Column("month", sa.String, nullable=False),
        sa.Column("month_tokens", sa.BigInteger, nullable=False),
        sa.Column("month_cost", sa.Float, nullable=False),
        sa.Index("ix_journal_streams_company_month", "company_id", "month"),
    )
    op.create_table(
        "journal_events",
        sa.Column("stream", sa.String, sa.ForeignKey("journal_streams.id"), primary_key=True),
        sa.Column("seq", sa.BigInteger, primary_key=True),
        sa.Column("type", sa.String, nullable=False),
        sa.Column("attempt_id", sa.String),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "journal_views",
        sa.Column("stream", sa.String, sa.ForeignKey("journal_streams.id"), primary_key=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("due", sa.Boolean, nullable=False, index=True),
        sa.Column("asking", sa.Boolean, nullable=False, index=True),
        sa.Column("created_at", sa.String, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "journal_users",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("token_hash", sa.String, unique=True),
        sa.Column("created_at", sa.String, nullable=False),
    )
    op.create_table(
        "journal_deletions",
        sa.Column("stream", sa.String, nullable=False),
        sa.Column("company_id", sa.String, nullable=False, index=True),
        sa.Column("deleted_by", sa.String, nullable=False),
        sa.Column("deleted_at", sa.String, nullable=False),
        sa.Column("swept", sa.Boolean, nullable=False, index=True),
        sa.Column("usage", sa.Text, nullable=False),
        sa.Column("month", sa.String, nullable=False),
        sa.Column("month_tokens", sa.BigInteger, nullable=False),
        sa.Column("month_cost", sa.Float, nullable=False),
    )
    op.create_table(
        "journal_workers",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("host", sa.String, nullable=False),
        sa.Column("pid", sa.BigInteger, nullable=False),
        sa.Column("working", sa.Boolean, nullable=False),
        sa.Column("started", sa.Float, nullable=False),
        sa.Column("heartbeat", sa.Float, nullable=False),
    )
