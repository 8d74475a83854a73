"""Turns any error into words for the user, and logs the unexpected ones without their content."""

import platform
import traceback
from pathlib import Path

import platformdirs

from trident_core import __version__
from trident_core.domain.errors import TridentError
from trident_core.domain.files import create_private, why_denied
from trident_core.domain.posts import iso, now

APP_NAME = "trident-review"
MAX_LOG_BYTES = 1_000_000


def log_path() -> Path:
    return platformdirs.user_log_path(APP_NAME, appauthor=False) / "errors.log"


def _log(error: BaseException) -> None:
    # Only where and what kind: an error's own words can quote a post.
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f"{iso(now())} {type(error).__name__} in {__version__} on {platform.platform()}"]
    lines += [f"  {'/'.join(Path(f.filename).parts[-3:])}:{f.lineno} {f.name}" for f in frames]
    path = log_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    create_private(path)
    with path.open("a" if path.stat().st_size < MAX_LOG_BYTES else "w", encoding="utf-8") as log:
        log.write("\n".join(lines) + "\n")


def describe(error: BaseException) -> str:
    if isinstance(error, TridentError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        if error.filename:
            return f"{Path(error.filename).name}: {why_denied(error)}."
        return f"{error.strerror}."
    try:
        _log(error)
        where = f"Details, without any post text, are in {log_path()}."
    except OSError:
        where = "The error log could not be written."
    return f"Something unexpected went wrong ({type(error).__name__}). Saved work is safe. {where}"
