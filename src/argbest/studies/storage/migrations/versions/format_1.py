"""Format 1: studies, their events, and disposable snapshots."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "argbest_studies",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("definition", sa.Text, nullable=False),
        sa.Column("arrays", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "argbest_events",
        _study_key(),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("trial", sa.BigInteger),
        sa.Column("arm", sa.Integer),
        sa.Column("reward", sa.Double),
        sa.Column("detail", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "argbest_snapshots",
        _study_key(),
        sa.Column("part", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )


def _study_key() -> sa.Column[int]:
    owner = sa.ForeignKey("argbest_studies.id", ondelete="CASCADE")
    return sa.Column("study", sa.Integer, owner, primary_key=True)
