"""Files in a watched folder come in once, whole, or are shown."""

import pytest

from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions
from trident_core.review.watching import QUIET_SECONDS, FolderWatch, remember_choices


class Folder:
    def __init__(self, project, path):
        path.mkdir(exist_ok=True)
        self.project, self.path, self.seconds = project, path, 0
        self.watch = FolderWatch(path, lambda: self.seconds)

    def write(self, name, text):
        (self.path / name).write_text(text, "utf-8")

    def wait(self, seconds=QUIET_SECONDS):
        self.watch.look()
        self.seconds += seconds
        self.watch.look()
        ready = self.watch.ready(self.project)
        for arrival in ready:
            self.watch.take(self.project, arrival, "Ana")
        return [arrival.path.name for arrival in ready]

    @property
    def texts(self):
        return [post.text for post in self.project.posts(self.project.all_keys()).values()]


@pytest.fixture
def folder(project, tmp_path):
    return Folder(project, tmp_path / "drop")


def test_a_file_waits_until_it_has_stopped_changing(folder):
    for end in ("I will", "I will be", "I will be fine"):
        folder.write("night.csv", f"id,text\n1,{end}")
        assert folder.wait(QUIET_SECONDS - 1) == []
    folder.wait(1)
    assert folder.texts == ["I will be fine"]


def test_prose_that_a_watched_file_left_unread_is_told(folder):
    folder.write("night.csv", "text,later\nRain.,I want it all to end")
    folder.wait()
    assert [line.split(": ")[-1] for line in folder.watch.left_unread] == ["later."]


def test_a_file_is_taken_once_even_after_reopening(folder):
    folder.write("night.csv", "id,text\n1,words")
    assert (folder.wait(), folder.wait()) == (["night.csv"], [])
    assert Folder(folder.project, folder.path).wait() == []


def test_a_file_that_is_saved_again_brings_its_new_and_edited_posts(folder):
    folder.write("night.csv", "id,text\n1,words\n2,more")
    folder.wait()
    folder.write("night.csv", "id,text\n1,words and an edit\n2,more\n3,new")
    folder.wait()
    assert sorted(folder.texts) == ["more", "new", "words", "words and an edit"]


def test_the_remembered_columns_are_used(folder):
    chosen = ReadOptions(columns={"text": "said"}, sheets=("Monday",))
    remember_choices(folder.project, Input.of_file(folder.path / "first.CSV", chosen))
    folder.write("second.csv", "id,said,text\n1,the post,no")
    folder.wait()
    assert folder.texts == ["the post"]


@pytest.mark.parametrize("name", ["cut.jsonl", "scan.pdf", "folder"])
def test_what_cannot_be_read_is_shown_and_holds_up_nothing(folder, name):
    (folder.path / name).mkdir() if name == "folder" else folder.write(name, '{"text": "cut sho')
    folder.write("good.csv", "text\nwords")
    folder.wait()
    (why,) = folder.watch.faults.values()
    assert name in why and folder.texts == ["words"]
    assert [arrival.path.name for arrival in folder.watch.unread] == [name]


def test_a_file_that_is_mended_is_tried_again(folder):
    for text in ('{"text": "cut sho', '{"text": "cut short no more"}'):
        folder.write("night.jsonl", text)
        folder.wait()
    assert (folder.texts, folder.watch.faults) == (["cut short no more"], {})


def test_files_that_are_still_downloading_are_left_alone(folder):
    for name in ("night.csv.part", ".night.csv", "~$night.xlsx"):
        folder.write(name, "text\nwords")
    assert (folder.wait(), folder.watch.unread) == ([], [])


def test_a_folder_that_has_gone_is_reported(folder):
    folder.path.rmdir()
    folder.wait()
    assert "cannot be read" in folder.watch.folder_fault


def test_a_file_that_has_lost_its_author_column_needs_a_person(folder):
    remember_choices(folder.project, Input.of_file(folder.path / "first.csv"), with_authors=True)
    folder.write("second.csv", "id,who wrote,text\n1,ash,words")
    folder.wait()
    assert folder.texts == [] and "no author column" in str(folder.watch.faults.values())
