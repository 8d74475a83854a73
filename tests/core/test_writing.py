"""Outputs appear whole or not at all, on every system."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import POSTS, read, write_lines
from trident_app.shell.preferences import Preferences, data_folder
from trident_core.batch.scoring import ScoringTask, score_file
from trident_core.domain.errors import TridentError
from trident_core.domain.files import replacing
from trident_core.domain.posts import Post, Record
from trident_core.exchange.rows import ReadOptions
from trident_core.exchange.writing import write_records
from trident_core.faults import log_path

COMMAND = "from trident_core.cli.main import main; main()"


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, check=False)


def test_two_runs_with_one_output_do_not_share_a_draft(tmp_path):
    with replacing(tmp_path / "a") as first:
        first.write_text("first")
        with replacing(tmp_path / "a") as second:
            second.write_text("second")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


def test_the_next_run_removes_a_killed_runs_draft(tmp_path):
    imports = "import os, sys, pathlib; from trident_core.domain.files import replacing\n"
    python(imports + "with replacing(pathlib.Path(sys.argv[1])): os._exit(1)", tmp_path / "[a]")
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(tmp_path / "[a]"):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["[a]"]


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.parametrize(("name", "room"), [("b.parquet", 600), ("b.xlsx", 1500), ("b.csv", 50)])
def test_a_full_disk_gives_one_clear_line(tmp_path, name, room):
    limit = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, ({room}, {room})); "
    posts = write_lines(tmp_path / "a.jsonl", POSTS)
    ended = python(
        limit + COMMAND, "convert", posts, "-o", tmp_path / name, PYTHONDONTWRITEBYTECODE="1"
    )
    assert ended.stderr.decode() == f"trident: {name} could not be written: File too large.\n"
    assert list(tmp_path.iterdir()) == [posts]


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses")
def test_a_file_that_is_open_elsewhere_is_called_so(tmp_path):
    with (tmp_path / "a.csv").open("w"), pytest.raises(TridentError, match="another program"):
        write_records(list, tmp_path / "a.csv")


def test_brat_gives_no_file_a_name_that_windows_keeps(tmp_path):
    made = [Record(Post(name, "Rain.")) for name in ("COM1", "NUL", "aux", "nul")]
    write_records(lambda: made, tmp_path / "out", "brat")
    assert sorted(read(tmp_path / "out"), key=lambda record: record.post.id) == made
    assert not {"com1", "nul", "aux"} & {path.stem.lower() for path in (tmp_path / "out").iterdir()}


def test_piped_output_spells_any_name(tmp_path):
    posts = write_lines(tmp_path / "a.jsonl", [POSTS[0] | {"level": "Indicator"}])
    arguments = "import", tmp_path / "p", posts, "--as", "李明"
    ended = python(COMMAND, *arguments, PYTHONIOENCODING="cp1252", TRIDENT_PASSPHRASE="a phrase")
    assert "李明" in ended.stdout.decode()


def test_the_tests_keep_out_of_the_users_own_folders(home):
    Preferences().save()
    assert list(home.rglob("preferences.json"))
    assert all(Path(path).is_relative_to(home) for path in (data_folder(), log_path()))


def test_a_second_scoring_run_to_one_output_is_refused(tmp_path):
    task = ScoringTask(write_lines(tmp_path / "a.jsonl", POSTS[:1]), ReadOptions())

    def start_another(done, total):
        with pytest.raises(TridentError, match="Another run"):
            score_file(task, tmp_path / "b.csv")

    assert score_file(task, tmp_path / "b.csv", progress=start_another).posts == 1


def test_scoring_says_what_it_did_not_read(trident, tmp_path):
    posts = write_lines(tmp_path / "a.jsonl", [{"text": "Rain.", "later": POSTS[1]["text"]}])
    assert "title=NAME): later." in trident("score", posts, "-o", tmp_path / "b.csv")[2]
