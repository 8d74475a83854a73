"""The entry point of both stand-alone programs, which differ only in name and console."""

import sys
from pathlib import Path

if Path(sys.argv[0]).stem == "trident":
    from trident_core.cli.main import main as command

    command()
else:
    from trident_app.main import main as window

    sys.exit(window())
