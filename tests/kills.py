"""Kills a process at random moments of its work, and checks the project after each.

python -m tests.kills 200
"""

import multiprocessing
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.helpers import FORMAT_1, FORMAT_1_PASSPHRASE, add, exported
from trident_core.domain.codebook import Level
from trident_core.domain.errors import PassphraseError
from trident_core.project.packets import merge_packet
from trident_core.project.store import Project
from trident_core.review.intents import Confirm, SetLevel
from trident_core.review.queue import QueueFilter, QueueIndex, Show
from trident_core.review.session import ReviewSession

OLD, NEW = "old passphrase", "new passphrase"
BASE, ADDED = 150, 1_500


def rows(prefix, count):
    return [
        {"id": f"{prefix}{n}", "text": f"Invented post {n}. " * 20, "level": "Indicator"}
        for n in range(count)
    ]


def work(kind, folder, pipe):
    """Reports each decision only once it has been saved."""
    if kind == "upgrade":
        pipe.send(None)
        Project(folder / "work/old.trident", FORMAT_1_PASSPHRASE).close()
        return
    with Project(folder / "work/a.trident", OLD) as project:
        session = ReviewSession(project, "Ana")

        def confirm(key):
            assert session.perform(key, SetLevel(Level.IDEATION)) and session.perform(
                key, Confirm()
            )
            pipe.send(key)

        confirm(1)
        if kind == "save":
            for key in range(2, BASE):
                confirm(key)
        elif kind == "import":
            add(project, rows("new", ADDED))
        elif kind == "merge":
            merge_packet(project, folder / "work/packet.trident", None, "Ana")
        else:
            project.change_passphrase(NEW)
        confirm(BASE)


def upgraded(path):
    with Project(path, FORMAT_1_PASSPHRASE) as project:
        assert project.run_alone("PRAGMA integrity_check") == ("ok",)
        return project.cases(project.all_keys(), project.settings.model), exported(project)


def trial(kind, folder, delay):
    shutil.rmtree(folder / "work", ignore_errors=True)
    shutil.copytree(folder / "start", folder / "work")
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(
        ["tests.helpers", "trident_core.project.packets", "alembic.command"]
    )
    ours, theirs = context.Pipe()
    child = context.Process(target=work, args=(kind, folder, theirs))
    child.start()
    assert ours.poll(120)
    started = time.monotonic()
    child.join(delay)
    took, killed = time.monotonic() - started, child.is_alive()
    child.kill()
    child.join()
    assert killed or child.exitcode == 0
    if kind == "upgrade":
        assert upgraded(folder / "work/old.trident") == upgraded(folder / "whole.trident")
        assert not list(folder.glob("work/.old.trident.writing*"))
        return took, killed
    confirmed = set()
    while ours.poll():
        confirmed.add(ours.recv())

    try:
        project = Project(folder / "work/a.trident", OLD)
    except PassphraseError:
        assert kind == "passphrase"
        project = Project(folder / "work/a.trident", NEW)
    with project:
        index = QueueIndex(project, None, "Ana")
        assert project.run_alone("PRAGMA integrity_check") == ("ok",)
        assert confirmed <= set(index.select(QueueFilter(status=Show.REVIEWED)).tolist())
        assert len(index.keys) in (BASE, BASE + ADDED)
        assert len(index.select(QueueFilter(search="invented"))) == len(index.keys)
    return took, killed


def run(kills, folder, seed=0):
    (folder / "start").mkdir()
    with Project(folder / "start/a.trident", OLD, create=True) as project:
        add(project, rows("old", BASE))
    with Project(folder / "start/packet.trident", None, create=True) as packet:
        add(packet, rows("theirs", ADDED), rater="Ben")
    for copy in ("start/old.trident", "whole.trident"):
        shutil.copy(FORMAT_1 / "demo.trident", folder / copy)
    kinds = ("save", "import", "merge", "passphrase", "upgrade")
    longest = {kind: trial(kind, folder, None)[0] for kind in kinds}
    rng, done = random.Random(seed), Counter()
    while done.total() < kills:
        kind = kinds[done.total() % len(kinds)]
        done[kind] += trial(kind, folder, rng.uniform(0, longest[kind]))[1]
    return done


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print("Kills survived:", dict(run(int(sys.argv[1]), Path(scratch))))
