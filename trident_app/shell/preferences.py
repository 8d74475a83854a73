"""One person's settings on one machine. They never hold post text or a passphrase."""

from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import BaseModel

from trident_core.domain.files import replacing
from trident_core.faults import APP_NAME

MAX_RECENT = 6
Reveal = Literal["always", "evidence", "hidden"]


def _path() -> Path:
    return platformdirs.user_config_path(APP_NAME, appauthor=False) / "preferences.json"


def data_folder() -> Path:
    folder = platformdirs.user_data_path(APP_NAME, appauthor=False)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class Preferences(BaseModel):
    """A limit of 0 is switched off."""

    name: str = ""
    theme: Literal["system", "light", "dark"] = "system"
    recent: list[Path] = []
    idle_minutes: int = 10
    reveal: Reveal = "always"
    break_minutes: int = 50
    severe_limit: int = 0
    blank_key: bool = True
    model: Path | None = None
    router: str = ""

    @classmethod
    def load(cls) -> "Preferences":
        try:
            return cls.model_validate_json(_path().read_bytes())
        except (OSError, ValueError):
            return cls()

    def save(self) -> None:
        _path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(_path()) as draft:
            draft.write_text(self.model_dump_json(indent=1), "utf-8")

    def remember(self, project: Path) -> None:
        self.recent = [project, *(path for path in self.recent if path != project)][:MAX_RECENT]
