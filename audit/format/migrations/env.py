"""Alembic runs this file, on the connection that `audit.format.ddl.migrate` hands it."""

from alembic import context

# A version table of our own lets the record share a database with another program's Alembic.
context.configure(connection=context.config.attributes["connection"], version_table="sc_version")
context.run_migrations()
