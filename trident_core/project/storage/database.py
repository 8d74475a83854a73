"""The encrypted file: opening, locking, transactions, copies and migrations."""

import os
import shutil
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import sqlcipher3
from sqlalchemy import Connection, Engine, QueuePool, create_engine, event
from sqlalchemy.exc import DBAPIError

from trident_core.domain.errors import PassphraseError, ProjectError
from trident_core.domain.files import (
    SQLITE_HEADER,
    create_private,
    draft_of,
    replacing,
    sweep_drafts,
)
from trident_core.project.storage.schema import FORMAT_VERSION

MIGRATIONS = Path(__file__).with_name("migrations")
_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "synchronous = FULL",
    "fullfsync = ON",  # without it, macOS leaves a commit in the drive's cache
    "temp_store = MEMORY",
    "cache_size = -48000",
    "journal_size_limit = 8000000",
)
_CAUSES = {
    "disk is full": "the disk is full",
    "readonly": "the file or its folder is read-only",
    "unable to open": "the file or its folder cannot be opened for writing",
    "disk I/O": "the disk reported an error. It may be full or unplugged",
    "malformed": "the file is damaged. Restore a backup",
    "not a database": "the file is damaged. Restore a backup",
    "locked": "another program is using it",
}


def is_encrypted(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(16) != SQLITE_HEADER
    except OSError as error:
        raise ProjectError(f"{path.name}: {error.strerror}.") from None


def _key(passphrase: str) -> str:
    # Keyboards differ in how they spell an accented letter.
    return unicodedata.normalize("NFC", passphrase)


def _engine(path: Path, passphrase: str | None) -> Engine:
    def connect() -> Any:
        connection = sqlcipher3.connect(str(path), isolation_level=None, check_same_thread=False)
        try:
            if passphrase:
                connection.execute("PRAGMA cipher_log_level = NONE")
                quoted = _key(passphrase).replace("'", "''")
                connection.execute(f"PRAGMA key = '{quoted}'")
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
        except BaseException:
            connection.close()
            raise
        return connection

    engine = create_engine(
        "sqlite://",
        module=sqlcipher3.dbapi2,
        creator=connect,
        poolclass=QueuePool,
        pool_use_lifo=True,
        hide_parameters=True,
    )
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


def _discard(draft: Path) -> None:
    """With its logs, which SQLite would otherwise play into the next file of that name."""
    for suffix in ("", "-wal", "-shm", "-journal"):
        draft.with_name(draft.name + suffix).unlink(missing_ok=True)


class Database:
    """One process holds a project at a time; within it, one thread writes at a time.

    A `borrowed` file of an older format is read through an upgraded copy, and stays as it was.
    """

    def __init__(self, path: Path, passphrase: str | None, create: bool, borrowed: bool) -> None:
        self._borrowed = borrowed
        self.path = path = path.resolve()
        self._passphrase = passphrase
        self._writer = threading.RLock()
        self._engine = _engine(path, passphrase)
        self._closed = False
        if create and path.exists():
            raise ProjectError(f"{path.name} exists already. Choose another name.")
        if not create:
            self._passphrase = self._passphrase_for_file(passphrase)
            self._engine = _engine(path, self._passphrase)
        self._lock = self._take_lock()
        try:
            if create:
                with self._reported("created"), replacing(path, is_project=True) as draft:
                    self._migrate(draft)
            self._open()
        except BaseException:
            self.close()
            raise

    @property
    def encrypted(self) -> bool:
        return bool(self._passphrase)

    def has_passphrase(self, passphrase: str) -> bool:
        return _key(passphrase) == _key(self._passphrase or "")

    def _passphrase_for_file(self, passphrase: str | None) -> str | None:
        if not is_encrypted(self.path):
            return None
        size = self.path.stat().st_size
        if not size or size % 512:
            raise ProjectError(f"{self.path.name} is not a project, or has been cut short.")
        if not passphrase:
            raise PassphraseError(f"{self.path.name} needs its passphrase.")
        return passphrase

    def _take_lock(self) -> filelock.BaseFileLock:
        name = self.path.name
        if not self.path.parent.is_dir():
            raise ProjectError(f"{name} cannot be created: its folder does not exist.")
        lock = filelock.FileLock(
            self.path.with_name(f".{name}.lock"), mode=0o600, thread_local=False
        )
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise ProjectError(
                f"{name} is open in another window or program. Close that first."
            ) from None
        except OSError as error:
            raise ProjectError(
                f"{name} cannot be opened, because its folder is read-only or full "
                f"({error.strerror})."
            ) from None
        return lock

    def _open(self) -> None:
        name = self.path.name
        with self._reported("opened"):
            try:
                with self._engine.connect() as connection:
                    found = connection.exec_driver_sql(
                        "SELECT version_num FROM alembic_version"
                    ).scalar()
            except DBAPIError as error:
                if "not a database" in str(error.orig):
                    raise PassphraseError(
                        f"The passphrase is wrong, or {name} is not a project."
                    ) from None
                if "no such table" in str(error.orig):
                    raise ProjectError(f"{name} is a database, but not a project.") from None
                raise
            if not str(found).isdecimal() or int(str(found)) > FORMAT_VERSION:
                raise ProjectError(f"{name} was saved by a newer release. Update to open it.")
            # A killed copy could otherwise outlive an erasure.
            _discard(draft_of(self.path))
            sweep_drafts(self.path)
            if int(str(found)) < FORMAT_VERSION:
                self._upgrade()
            self.run_alone("PRAGMA journal_mode = WAL")
        if os.name == "posix" and self.path.stat().st_uid == os.getuid():
            self.path.chmod(self.path.stat().st_mode & 0o600)

    def _upgrade(self) -> None:
        self._release_file()
        if self._borrowed:
            draft = draft_of(self.path)
            create_private(draft)
            shutil.copyfile(self.path, draft)
            self._migrate(draft)
            self._engine = _engine(draft, self._passphrase)
            return
        with replacing(self.path, is_project=True) as draft:
            shutil.copyfile(self.path, draft)
            self._migrate(draft)

    def _migrate(self, draft: Path) -> None:
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        engine = _engine(draft, self._passphrase)
        try:
            with engine.begin() as connection:
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
                self._after_migration(connection)
            with engine.connect() as connection:  # the draft alone must hold it all
                connection.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            engine.dispose()

    def _after_migration(self, db: Connection) -> None:
        """Runs in the migration's transaction."""

    @contextmanager
    def _reported(self, verb: str) -> Iterator[None]:
        if self._closed:
            raise ProjectError(f"{self.path.name} is closed.")
        try:
            yield
        except (DBAPIError, sqlcipher3.Error) as error:
            original = getattr(error, "orig", error)
            causes = (cause for sign, cause in _CAUSES.items() if sign in str(original))
            cause = next(causes, f"the database reported {type(original).__name__}")
            raise ProjectError(f"{self.path.name} could not be {verb}: {cause}.") from None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._reported("read"), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All of it is on the disk when this ends, or none of it."""
        with self._writer, self._reported("saved"), self._engine.begin() as connection:
            yield connection

    @contextmanager
    def _raw(self) -> Iterator[Any]:
        with self._writer, self._reported("saved"):
            connection = self._engine.raw_connection()
            try:
                yield connection.driver_connection
            finally:
                connection.close()

    def run_alone(self, statement: str) -> Any:
        """For statements that cannot run in a transaction."""
        with self._raw() as connection:
            return connection.execute(statement).fetchone()

    def _export(self, target: Path, passphrase: str | None) -> None:
        with self._raw() as connection:
            connection.execute("ATTACH ? AS copy KEY ?", (str(target), _key(passphrase or "")))
            try:
                connection.execute("PRAGMA copy.journal_mode = OFF")
                connection.execute("SELECT sqlcipher_export('copy')").fetchall()
            finally:
                connection.execute("DETACH copy")

    def back_up(self, target: Path) -> None:
        """A whole copy under the same passphrase. It is a project in its own right."""
        if target.exists():
            raise ProjectError(f"{target.name} exists already, and a backup never replaces a file.")
        with replacing(target, is_project=True) as draft:
            self._export(draft, self._passphrase)

    def change_passphrase(self, passphrase: str) -> None:
        """Encrypts a copy and swaps it in, so a crash leaves the old file or the new one."""
        if not passphrase:
            raise PassphraseError("The new passphrase is empty.")
        with self._writer:
            with replacing(self.path, is_project=True) as draft:
                self._export(draft, passphrase)
                self._release_file()
            self._passphrase = passphrase
            self._engine = _engine(self.path, passphrase)
            self.run_alone("PRAGMA journal_mode = WAL")

    def empty_log(self) -> None:
        if self.run_alone("PRAGMA wal_checkpoint(TRUNCATE)")[0]:
            raise ProjectError(f"{self.path.name} is still being read. Try again in a moment.")

    def _release_file(self) -> None:
        """Leaves one self-contained file: an old log beside a new file would ruin it."""
        self.empty_log()
        if self._engine.pool.checkedout():  # type: ignore[attr-defined]
            raise ProjectError(f"{self.path.name} is still being read. Try again in a moment.")
        self._engine.dispose()

    def close(self) -> None:
        with self._writer:
            self._closed = True
            self._passphrase = None
            self._engine.dispose()
            self._engine = _engine(self.path, None)  # the old one's connector holds the passphrase
            if self._lock.is_locked:
                with suppress(OSError):
                    _discard(draft_of(self.path))
                with suppress(OSError):  # Windows refuses, and removes it on release
                    Path(self._lock.lock_file).unlink()
                self._lock.release()
