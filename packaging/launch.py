"""The entry point of both stand-alone programs, which differ only in name and console."""

import sys
from pathlib import Path

from trident_core.exchange.formats import parquet_process

if sys.argv[1:] == parquet_process.ARGUMENTS:
    try:
        parquet_process.main()
    except BaseException:  # or PyInstaller shows the traceback in a dialog
        sys.exit(1)
elif Path(sys.argv[0]).stem == "trident":
    from trident_core.cli.main import main as command

    command()
else:
    from trident_app.main import main as window

    sys.exit(window())
