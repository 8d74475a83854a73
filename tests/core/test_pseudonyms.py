"""Nothing in a pseudonymised export confirms a guess at an author."""

import pytest

from tests.helpers import add, read_lines, write_lines
from trident_core.exchange.inputs import Input
from trident_core.exchange.redaction import Redaction, mask_contacts
from trident_core.project.erasure import erase_posts
from trident_core.project.exporting import ExportRequest, export
from trident_core.project.importing import import_posts
from trident_core.project.store import Project

POST = {"author": "ashgrove", "text": "Rain again.", "level": "Indicator"}


def disguised(project):
    path = project.path.with_suffix(".jsonl")
    export(project, ExportRequest(path, redaction=Redaction(pseudonymise=True)), "Ana")
    return path


@pytest.mark.parametrize("given", ["", "clients/a/1", "Ashgrove_12", "ash-grove-1"])
def test_an_id_that_tells_its_author_is_replaced(project, tmp_path, given):
    """A second project stands for someone who tries a guess."""
    with Project(tmp_path / "guess.trident", None, create=True) as guess:
        for each in (project, guess):
            add(each, [POST | {"id": given}])
        (ours,), (theirs,) = read_lines(disguised(project)), read_lines(disguised(guess))
    assert not [key for key in ("id", "author", "review_id") if ours[key][:20] == theirs[key][:20]]


def test_a_files_name_is_replaced(project, tmp_path):
    (tmp_path / "ashgrove.txt").write_text("Rain again.")
    import_posts(project, Input.of_file(tmp_path / "ashgrove.txt"), "Ana")
    assert "ashgrove" not in disguised(project).read_text()


def test_a_users_own_id_stays(project):
    add(project, [POST | {"id": "P17"}])
    assert read_lines(disguised(project))[0]["id"] == "P17"


def test_labels_on_a_pseudonymised_export_come_back_to_their_posts(project, tmp_path):
    add(project, [POST, POST | {"id": "P17"}])
    rows = [{k: row[k] for k in ("id", "author", "text")} for row in read_lines(disguised(project))]
    back = write_lines(tmp_path / "back.jsonl", [row | {"level": "Ideation"} for row in rows])
    report = import_posts(project, Input.of_file(back), "Ana", rater="Ben")
    assert (report.added, report.labels["Ben"]) == (0, 2)


def test_a_pseudonymised_export_does_not_undo_an_erasure(project):
    add(project, [POST])
    path = disguised(project)
    erase_posts(project, [1], "Ana")
    assert import_posts(project, Input.of_file(path), "Ana").erased == 1


@pytest.mark.parametrize(
    "contact",
    [
        "555\u2011010\u20110199",
        "555 – 010 – 0199",
        "+33\u00a01\u202f99\u200900\u00a012\u00a034",
        "01.99.00.12.34",
        "030/0000000",
        "some-one.me",
        "someone.co.nz",
        "blog.someone.de",
        "someone.example/about",
        "u/some\\_one\\_2",
        "@\\_some\\_one",
        "some\\_one@example.org",
        "@someone@example.social",
    ],
)
def test_a_contact_is_masked_whole(contact):
    assert mask_contacts(f"Try {contact} now") == f"Try {'█' * len(contact)} now"


@pytest.mark.parametrize("text", ["I gave up.It is over", "on 12/03/2026 21:04", "tired.it's late"])
def test_ordinary_writing_is_not_masked(text):
    assert mask_contacts(text) == text


@pytest.mark.parametrize("contact", ["13800000000", "090-0000-0000", "@some_one", "someone.com"])
def test_a_contact_with_no_space_around_it_is_masked(contact):
    assert not any(map(str.isascii, mask_contacts(f"联系{contact}谢谢")))


def test_an_authors_own_name_is_masked():
    assert mask_contacts("I am Ashgrove, of ashgroves", "ashgrove") == "I am ████████, of ashgroves"
    assert mask_contacts("I am ash\\_g", "ash_g") == "I am ██████"
    assert mask_contacts("JoBaker, jo_baker", "Jo Baker") == "███████, ████████"
    assert mask_contacts("我是李小明。", "李小明") == "我是███。"
    assert mask_contacts("I am so tired", "so_tired") == "I am so tired"
