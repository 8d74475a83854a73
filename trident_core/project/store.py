"""A project: its settings, and its posts with all that is known of each, as frozen values."""

import hmac
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, insert, select

from trident_core.domain.annotations import person_and_round
from trident_core.domain.case import Case
from trident_core.domain.codebook import Codebook
from trident_core.domain.errors import ProjectError
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Post
from trident_core.project.settings import Settings, read_settings, write_settings
from trident_core.project.storage import derived, rows, schema, search
from trident_core.project.storage.database import Database


class Project(Database):
    def __init__(
        self, path: Path, passphrase: str | None, create: bool = False, borrowed: bool = False
    ) -> None:
        super().__init__(path, passphrase, create, borrowed)
        try:
            with self.reading() as db:
                self.settings = read_settings(db)
            if self.settings.compaction_due and not borrowed:
                self.compact()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _after_migration(self, db: Connection) -> None:
        settings = read_settings(db)
        write_settings(db, settings)  # the defaults too: a secret, and this release's codebook
        derived.rebuild(db, settings.codebook)
        search.rebuild_index(db)

    @property
    def codebook(self) -> Codebook:
        return self.settings.codebook

    @property
    def secret(self) -> bytes:
        return bytes.fromhex(self.settings.secret)

    def digest(self, *parts: str) -> str:
        return hmac.digest(self.secret, "\0".join(parts).encode(), "sha256").hex()[:32]

    def change_settings(self, **changes: Any) -> None:
        changed = Settings.model_validate(dict(self.settings) | changes)
        with self.writing() as db:
            write_settings(db, changed)
        self.settings = changed

    def compact(self) -> bool:
        """Rewrites the file without the pages that an erasure freed. False if that fails."""
        try:
            self.run_alone("VACUUM")
            self.empty_log()
            self.change_settings(compaction_due=False)
        except ProjectError:
            return False
        return True

    def save_predictions(self, model: str, scored: Mapping[int, Prediction]) -> None:
        found = [
            rows.prediction_row(key, model, each, self.codebook) for key, each in scored.items()
        ]
        with self.writing() as db:
            db.execute(insert(schema.predictions).prefix_with("OR REPLACE"), found)

    def reviewers(self) -> list[str]:
        """Everyone who has opened the project, or whose work is in it."""
        with self.reading() as db:
            raters = [
                *self.settings.reviewers,
                *db.scalars(select(schema.reviews.c.rater).distinct()),
            ]
        return sorted({person_and_round(name)[0] for name in raters}, key=str.casefold)

    def all_keys(self) -> list[int]:
        with self.reading() as db:
            return list(db.scalars(select(schema.posts.c.key).order_by(schema.posts.c.key)))

    def keys_of(self, ids: Sequence[str]) -> list[int]:
        with self.reading() as db:
            found = rows.load_keys(db, ids)
        return [found[post] for post in ids if post in found]

    def search(self, query: str, notes: bool = True) -> list[int]:
        with self.reading() as db:
            return search.find_posts(db, query, notes)

    def posts(self, keys: Sequence[int]) -> dict[int, Post]:
        with self.reading() as db:
            return rows.load_posts(db, keys)

    def case(self, key: int, model: str | None = None) -> Case:
        return self.cases([key], model)[0]

    def cases(self, keys: Sequence[int], model: str | None = None) -> list[Case]:
        """In the order of `keys`."""
        cases = []
        with self.reading() as db:
            for chunk in rows.chunks(keys):
                posts, answers = rows.load_posts(db, chunk), self._answers(db, chunk, model)
                said, done = rows.load_annotations(db, chunk), rows.load_actions(db, chunk)
                cases += [
                    Case(key, posts[key], answers.get(key), tuple(said[key]), tuple(done[key]))
                    for key in chunk
                    if key in posts
                ]
        return cases

    def _answers(self, db: Connection, keys: list[int], model: str | None) -> dict[int, Prediction]:
        answers = rows.load_predictions(db, keys, model)
        for name in self.settings.stand_ins_for(model):
            found = rows.load_predictions(db, [key for key in keys if key not in answers], name)
            answers |= {key: replace(each, stand_in=name) for key, each in found.items()}
        return answers
