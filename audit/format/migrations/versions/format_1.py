"""Format 1."""

from alembic import op

from audit.format.ddl import create_schema

revision = "format_1"
down_revision = None


def upgrade() -> None:
    create_schema(op.get_bind())
