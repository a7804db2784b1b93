"""The tables of the current format. `migrations/` creates them; docs/study-format.md explains."""

from pathlib import Path

import sqlalchemy as sa

FORMAT = 1
"""Also the name of the newest Alembic revision."""

metadata = sa.MetaData()

formats = sa.table("argbest_format", sa.column("version_num"))

studies = sa.Table(
    "argbest_studies",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("definition", sa.Text, nullable=False),
    sa.Column("arrays", sa.LargeBinary, nullable=False),
)

events = sa.Table(
    "argbest_events",
    metadata,
    sa.Column("study", sa.ForeignKey(studies.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("trial", sa.BigInteger),
    sa.Column("arm", sa.Integer),
    sa.Column("reward", sa.Double),
    sa.Column("detail", sa.Text),
    sqlite_with_rowid=False,
)

snapshots = sa.Table(
    "argbest_snapshots",
    metadata,
    sa.Column("study", sa.ForeignKey(studies.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("part", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)


def migrate(connection: sa.Connection) -> None:
    """Bring the database to the current format, within the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    folder = str(Path(__file__).with_name("migrations"))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", folder.replace("%", "%%"))
    command.upgrade(config, str(FORMAT))
