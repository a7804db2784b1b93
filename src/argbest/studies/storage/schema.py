"""The tables of docs/reference/study-format.md, and how an earlier format gets them."""

import sqlalchemy as sa

FORMAT = 2

metadata = sa.MetaData()

formats = sa.Table(
    "argbest_format", metadata, sa.Column("version_num", sa.String(32), primary_key=True)
)

studies = sa.Table(
    "argbest_studies",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("definition", sa.Text, nullable=False),
    sa.Column("arrays", sa.LargeBinary, nullable=False),
    sa.Column("checksum", sa.BigInteger),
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
    sa.Column("trials", sa.BigInteger),
    sa.Column("sd", sa.Double),
    sa.Column("cost", sa.Double),
    sa.Column("outcomes", sa.Text),
    sa.Column("columns", sa.Text),
    sa.Column("checksum", sa.BigInteger),
    sqlite_with_rowid=False,
)

snapshots = sa.Table(
    "argbest_snapshots",
    metadata,
    sa.Column("study", sa.ForeignKey(studies.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("part", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

parts = sa.Table(
    "argbest_parts",
    metadata,
    sa.Column("study", sa.ForeignKey(studies.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("part", sa.Text, primary_key=True),
)

requests = sa.Table(
    "argbest_requests",
    metadata,
    sa.Column("study", sa.ForeignKey(studies.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("reply", sa.Text, nullable=False),
)


def migrate(connection: sa.Connection) -> None:
    """Add the tables and columns that are missing. The caller commits.

    No row is rewritten, so this takes the same time for a study of any size.
    """
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    op = Operations(MigrationContext.configure(connection))  # The global one is not for threads.
    metadata.create_all(connection)
    for table in metadata.tables.values():
        present = {column["name"] for column in sa.inspect(connection).get_columns(table.name)}
        for column in (column for column in table.columns if column.name not in present):
            op.add_column(table.name, sa.Column(column.name, column.type))
    connection.execute(formats.delete())
    connection.execute(formats.insert().values(version_num=str(FORMAT)))
