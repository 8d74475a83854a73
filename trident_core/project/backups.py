"""Encrypted backups, and the change of passphrase that they do not follow."""

import shutil
from pathlib import Path

from sqlalchemy import text

from trident_core.domain.errors import ProjectError
from trident_core.domain.files import replacing
from trident_core.project import audit
from trident_core.project.store import Project


def make_backup(project: Project, target: Path, by: str) -> None:
    project.back_up(target)
    audit.log(project, by, "backup", "the whole project")


def change_passphrase(project: Project, passphrase: str, by: str) -> None:
    project.change_passphrase(passphrase)
    audit.log(project, by, "passphrase", "changed")


def restore_backup(backup: Path, target: Path, passphrase: str | None, by: str) -> None:
    """Copies a backup to a new project and checks every page. It never replaces a project."""
    if target.exists():
        raise ProjectError(f"{target.name} exists already. Restore under a new name.")
    with replacing(target, is_project=True) as draft:
        shutil.copyfile(backup, draft)
    try:
        with Project(target, passphrase) as restored, restored.writing() as db:
            if db.scalar(text("PRAGMA quick_check")) != "ok":
                raise ProjectError(f"{backup.name} is damaged.")
            audit.record(db, by, "restore", "from a backup")
    except BaseException:
        target.unlink()
        raise
