"""Format 2."""

from alembic import op
from sqlalchemy import Column, Float, Integer

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("annotations", Column("timing", Integer))
    op.add_column("predictions", Column("timing", Integer))
    for name in ("priority", "soonness"):
        op.add_column("predictions", Column(name, Float, nullable=False, server_default="0"))
    op.execute(
        "UPDATE predictions SET priority = CASE WHEN level IS NULL THEN 30 "
        "ELSE coalesce(severe, 0) + 0.03 * coalesce(higher, 0) END"
    )
