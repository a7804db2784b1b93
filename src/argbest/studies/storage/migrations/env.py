"""Alembic runs this file on the connection that `schema.migrate` hands it."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    version_table="argbest_format",
    transactional_ddl=True,
)
context.run_migrations()
