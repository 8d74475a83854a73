"""Files in a watched folder come in once, whole, or are shown."""

import pytest

from tests.core.test_reading import workbook
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions
from trident_core.review.remembering import remember_choices
from trident_core.review.watching import QUIET_SECONDS, FolderWatch, not_imported


class Folder:
    def __init__(self, project, path):
        path.mkdir(exist_ok=True)
        project.change_settings(watched_folder=str(path))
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
        self.watch.save_shortfalls(self.project)
        return [arrival.path.name for arrival in ready]

    def once_read(self, text, **chosen):
        (path := self.path.parent / "first.CSV").write_text(text, "utf-8")
        given = Input.of_file(path, ReadOptions(**chosen))
        list(given.records())
        remember_choices(self.project, given, given.account)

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


def test_prose_that_a_watched_file_left_unread_waits_until_a_person_agrees(folder):
    content = "text,later\nRain.,I want it all to end"
    folder.write("night.csv", content)
    folder.wait()
    assert folder.texts == ["Rain."] and "later." in str(folder.watch.faults.values())
    folder.once_read(content)
    reopened = Folder(folder.project, folder.path)
    assert (reopened.wait(), reopened.watch.unread) == (["night.csv"], [])
    assert "night.csv. Columns of prose" in not_imported(folder.project)
    (digest,) = reopened.watch.shortfalls(folder.project)
    reopened.watch.dismiss(folder.project, digest)
    assert not_imported(folder.project) == ""


@pytest.mark.parametrize("replaced", [True, False])
def test_a_held_file_that_is_replaced_or_removed_is_still_told_of(folder, replaced):
    folder.write("night.csv", "text,time\nI want it all to end,32/13")
    folder.wait()
    assert folder.watch.faults and not folder.watch.shortfalls(folder.project)
    folder.write("night.csv", "text\nRain.") if replaced else (folder.path / "night.csv").unlink()
    Folder(folder.project, folder.path).wait()
    assert not_imported(folder.project).startswith("night.csv was replaced or removed")


def test_a_held_file_that_a_person_left_out_is_told_of_no_more(folder):
    folder.write("night.csv", "text,time\nRain.,32/13")
    folder.wait()
    folder.watch.leave_out(folder.project, *folder.watch.faults, "Ana")
    assert not_imported(folder.project) == ""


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


@pytest.mark.parametrize(
    ("chosen", "second", "text"),
    [
        ({"text": "said"}, "said,text,more\nthe post,no,1", "the post"),
        ({"text": "said"}, "text\nthe post", "the post"),
        ({"title": ""}, "title,said,text\nI want to die,no,the post", "I want to die\n\nthe post"),
    ],
)
def test_the_last_choices_are_used_as_far_as_they_fit(folder, chosen, second, text):
    folder.once_read("title,said,text\na,b,c", columns=chosen)
    folder.write("second.csv", second)
    folder.wait()
    assert folder.texts == [text]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_last_encoding_garbles_no_file(folder, encoding):
    folder.once_read("text\na", encoding="cp1252")
    (folder.path / "second.csv").write_text("text\nété", encoding)
    folder.wait()
    assert folder.texts == ["été"]


@pytest.mark.parametrize("second", ["2,the post", "text,forum\nthe post,general"])
def test_a_header_is_read_after_a_file_that_had_none(folder, second):
    folder.once_read("1,words", header=False, columns={"text": "column 2"})
    folder.write("second.csv", second + "\n" + second.split("\n")[-1])
    folder.wait()
    assert set(folder.texts) == {"the post"}


def test_sheets_do_not_pass_for_a_lost_author_column(folder):
    folder.once_read("author,text\nash,words")
    workbook(folder.path / "days.xlsx", {day: [["text"], [day]] for day in ("Monday", "Tuesday")})
    folder.wait()
    assert folder.texts == [] and "no author column" in str(folder.watch.faults.values())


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
    folder.once_read("author,text\nash,words")
    folder.write("second.csv", "id,who wrote,text\n1,ash,words")
    folder.wait()
    assert folder.texts == [] and "no author column" in str(folder.watch.faults.values())
