"""Alembic's migrations, which `audit.format.ddl.migrate` runs."""
