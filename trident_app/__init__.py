"""The TRIDENT Review window. Only the `trident-review` command is public."""

import trident_core  # noqa: F401 (turns telemetry off before any library is loaded)

TITLE = "TRIDENT Review"
