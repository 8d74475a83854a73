import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QWidget,
)

from tests.app.driver import accept, choose, click, fill, pick, wait_until, words
from tests.helpers import DEMO, PASSPHRASE, POSTS, read, read_lines, write_lines
from trident_app.main import FaultReporter
from trident_app.review.chips import Look
from trident_app.ui import theme
from trident_app.ui.post_text import TextView
from trident_core.domain.codebook import Level
from trident_core.domain.labels import Span
from trident_core.faults import log_path
from trident_core.inference.bundle import open_bundle
from trident_core.reports.shown_text import ShownText
from trident_core.review.arrays import NOT_SCORED
from trident_core.review.intents import WriteNote


def new_project(path):
    def answer(dialog):
        for field in (dialog.passphrase.first, dialog.passphrase.again):
            field.setText(PASSPHRASE)
        fill(path=str(path))(dialog)

    return answer


def test_import_review_by_keyboard_reopen_and_export(app, tmp_path):
    posts, project = write_lines(tmp_path / "posts.jsonl", POSTS), tmp_path / "p.trident"
    app.do(lambda: click(app.window, "Open posts"), pick(posts), accept, new_project(project))
    assert app.post.editor.text.view.toPlainText() == POSTS[0]["text"]
    app.wait_for_scores()
    assert app.listed() == [post["id"] for post in POSTS]  # rows never move by themselves
    app.press("F5")
    assert app.listed() == ["past", "spanish", "wish", "calm"]

    app.press("Return")
    assert "Record an action?" in words(app.post)
    app.press("Return", "Return")
    assert "Choose a level" in words(app.post) and "needs a person" in words(app.post)
    app.press("1", "Return")
    assert app.open_id == "wish"
    app.press("3", "X", "T", "Ctrl+Home", *["Shift+Right"] * 11, "E", "Esc")
    app.do(lambda: app.press("F"), lambda _: (app.type("substance"), app.press("Return")))
    app.press("N")
    app.type("3 nights, 4 days")
    app.press("Return", "Return", "Return", "S")
    assert "3 of 4 reviewed" in words(app.queue)

    def wrong_then_right(dialog):
        fill(passphrase="wrong")(dialog)
        assert "passphrase is wrong" in words(dialog)
        fill(passphrase=PASSPHRASE)(dialog)

    app.do("close")
    app.do(lambda: click(app.window.welcome, "p"), wrong_then_right, accept)
    assert app.open_id == "calm"

    def as_lines(dialog):
        assert "not be encrypted" in words(dialog)
        choose(dialog.format, "jsonl")
        accept(dialog)

    app.do("export", as_lines, pick(tmp_path / "out.jsonl"))
    rows = {row["id"]: row for row in read_lines(tmp_path / "out.jsonl")}
    wish = rows["wish"]
    assert (wish["level"], wish["model"]["level"], wish["reviewer"]) == (
        "Behavior",
        "Ideation",
        "Ana",
    )
    assert wish["evidence"] == [{"start": 0, "end": 14, "text": "I am so lonely"}]
    assert set(wish["factors"]) == {"substance use", *wish["model"]["factors"]}
    assert wish["note"] == "3 nights, 4 days" and wish["reviewed_at"]
    assert rows["past"]["level"] == "Attempt" and "error" in rows["spanish"]["model"]
    assert rows["calm"]["status"] == "skipped" and "level" not in rows["calm"]


def test_an_edit_stays_apart_from_the_model_and_can_be_undone(demo):
    demo.open("D38")
    editor = demo.post.editor
    suggested = editor.labels
    assert {editor.levels[suggested.level].look, editor.chips[0].look} == {Look.SUGGESTED}
    demo.press("1", "J", "K")
    assert (editor.labels.level, editor.labels.evidence, editor.levels[0].look) == (
        0,
        (),
        Look.DECIDED,
    )
    demo.press("M")
    assert editor.labels == suggested
    demo.press("M", "Return")
    assert "1 of 50 reviewed" in words(demo.queue)
    demo.press("Ctrl+Z", "Ctrl+Z")
    assert (demo.open_id, editor.labels) == ("D38", suggested) and "0 of 50" in words(demo.queue)
    demo.press("Ctrl+Y", "Ctrl+Y")
    assert editor.labels.level == Level.INDICATOR and "Confirmed" in words(demo.post)


def test_a_chip_shows_its_definition_and_sentence_and_toggles_by_key(demo):
    demo.open("D01")
    editor, codebook = demo.post.editor, demo.space.review.codebook
    next(chip for chip in editor.chips if chip.name == "poor social support").setFocus()
    assert (
        "lonely, isolated" in codebook.definition.text() and "talks to me" in codebook.quote.text()
    )
    demo.press("Space")
    assert "poor social support" not in editor.labels.factors
    demo.press("Space")
    assert editor.labels.factor_evidence["poor social support"]
    demo.press("C")
    demo.type("bereavement")
    assert codebook.title.text() == "Stressful life event"


def test_search_filter_and_export_of_the_filtered_part(demo, tmp_path):
    demo.press("/")
    demo.type("nonesuch")
    demo.press("Return")
    assert "No post matches" in words(demo.post)
    click(demo.queue, "Back to the inbox")
    choose(demo.queue.filters.view, "")
    choose(demo.queue.filters.level, NOT_SCORED)
    assert demo.listed() == ["D17", "D32", "D39"]
    demo.do("export", lambda d: (choose(d.posts, "shown"), accept(d)), pick(tmp_path / "out.xlsx"))
    assert [record.post.id for record in read(tmp_path / "out.xlsx")] == demo.listed()


def test_correcting_the_import_dialogs_guesses(clinic, tmp_path):
    path = tmp_path / "odd.csv"
    path.write_bytes("id;words;risk\nn1;<b>café</b>;low\nD01;other;low\n".encode("cp1252"))

    def correct(dialog):
        def settled():
            wait_until(lambda: not dialog.previewer.busy)
            return words(dialog)

        assert "not UTF-8" in settled()
        choose(dialog.encoding, "cp1252")
        assert "no text column" in settled()
        choose(dialog.roles["text"], "words")
        assert "“low” is not in the codebook" in settled()
        choose(dialog.label_choices["low"], "Indicator")
        fill(rater="Ben")(dialog)

    def take_the_rest(dialog):
        assert (
            dialog.table.item(0, 0).text() == "row 3"
            and "other text" in dialog.table.item(0, 1).text()
        )
        dialog.new_versions.setChecked(False)
        accept(dialog)

    clinic.do("add_posts", pick(path), correct, take_the_rest)
    assert "Posts added: 1." in words(clinic.space.notices)
    clinic.open("n1")
    assert clinic.post.editor.text.view.toPlainText() == "<b>café</b>"
    assert "Ben decided Indicator" in words(clinic.post)


@pytest.mark.parametrize("command", ["add_posts", "merge"])
def test_the_unencrypted_demo_takes_no_real_posts(demo, command):
    def refused(dialog):
        assert "not encrypted" in words(dialog)
        accept(dialog)

    demo.do(command, refused)


def test_a_full_disk_keeps_the_edit_on_screen(demo):
    demo.open("D38")
    project = demo.session.project
    project.run_alone("PRAGMA max_page_count = 1")
    demo.press("2")
    demo.session.perform(demo.post.key, WriteNote("long " * 20_000))
    demo.press("Return")
    assert "disk is full" in words(demo.space.notices) and "Not saved" in words(demo.post)
    assert (demo.open_id, demo.post.editor.labels.level) == ("D38", Level.IDEATION)
    demo.do("close", lambda dialog: click(dialog, "Go back"))
    project.run_alone("PRAGMA max_page_count = 1000000")
    click(demo.space.notices, "Try again")
    assert "disk" not in words(demo.space.notices)
    assert project.case(demo.post.key, None).standing.decision.note.startswith("long")


def test_a_damaged_model_stops_scoring_but_not_reviewing(demo, tmp_path):
    shutil.copytree(
        open_bundle().folder, tmp_path / "m", copy_function=lambda _, to: shutil.copy(DEMO, to)
    )
    (tmp_path / "m/manifest.json").write_text(
        open_bundle().manifest.model_copy(update={"name": "x"}).model_dump_json()
    )
    demo.window.preferences.model = tmp_path / "m"
    demo.session.use_preferred_model()
    demo.wait_for_scores()
    assert "does not match its hash" in words(demo.space.notices)
    demo.open("D38")
    assert demo.queue.list.text_at(demo.queue.list.current_row).title == "Not scored yet"
    demo.press("4", "Return")
    assert "1 of 50 reviewed" in words(demo.queue)


def test_an_unexpected_error_shows_a_dialog_and_keeps_the_window(app):
    told = []

    def fail():
        FaultReporter(app.window)(KeyError, KeyError("zucchini"), None)
        wait_until(lambda: told)

    app.do(fail, lambda dialog: (told.append(words(dialog)), accept(dialog)))
    assert "KeyError" in told[0] and "zucchini" not in told[0] + log_path().read_text()
    assert app.window.isVisible()


@given(
    st.lists(
        st.sampled_from(
            [
                "🙂",
                "\r\n",
                "\r",
                "\n",
                "\ufeff",
                "\u00a0",
                "\u2028",
                "  ",
                "\0",
                "e" + "\u0301" * 9,
                "ab ",
            ]
        ),
        max_size=8,
    ).map("".join)
)
def test_a_highlight_and_a_selection_cover_exactly_their_phrase(styled, before):
    view, text = TextView(), f"{before} so  very\r\nlow 😴 end"
    span = Span.of(text, len(before) + 1, len(text) - 4)
    view.set_text(text)
    view.select(span)
    assert view.textCursor().selectedText() == "so  very\u2029low 😴"
    assert view.take_selection() == span


def test_towers_of_marks_and_endless_words_are_tamed_for_layout():
    assert len(ShownText("a" + "\u0301" * 50_000).text) == 7
    endless = ShownText("x" * 50_000).text
    assert max(map(len, endless.split("\n"))) < 2_500 and endless.count("x") == 50_000


def test_every_control_has_a_name_and_no_label_guesses_html(demo):
    demo.open("D37")
    demo.compare()
    for widget in demo.window.findChildren(QWidget):
        if isinstance(widget, QLabel):
            assert widget.textFormat() == Qt.TextFormat.PlainText
        inner = (
            isinstance(widget.parent(), QLineEdit | QAbstractSpinBox)
            or widget.window() is not demo.window
        )
        if (
            widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
            and not inner
            and widget.isVisibleTo(widget.parent())
        ):
            caption = widget.text() if isinstance(widget, QAbstractButton) else ""
            assert widget.accessibleName() or caption, type(widget)
    assert demo.window.findChildren(QComboBox)
    smallest = demo.window.minimumSizeHint()
    assert smallest.width() <= 1366 and smallest.height() <= 700


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK], ids=["light", "dark"])
def test_text_has_enough_contrast(colours):
    def luminance(colour):
        parts = [int(colour[n : n + 2], 16) / 255 for n in (1, 3, 5)]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    inks = (
        colours.text,
        colours.muted,
        colours.accent,
        colours.alert,
        colours.risk,
        colours.protective,
    )
    pairs = [
        (ink, ground)
        for ink in inks
        for ground in (colours.surface, colours.window, colours.selected, colours.notice)
    ]
    pairs += [(colours.text, colours.evidence), (colours.on_accent, colours.accent)]
    for pair in (*pairs, *zip(colours.levels, colours.on_levels, strict=True)):
        dark, light = sorted(map(luminance, pair))
        assert light / dark >= 4.5, pair


def test_enter_presses_the_button_that_has_the_focus(demo):
    demo.open("D37")
    key = demo.post.key
    demo.press("N", "Tab", "Tab", "Return")
    assert demo.session.case(key).last_of(demo.session.reviewer).status == "skipped"


def test_search_shows_the_earlier_note_that_it_found(demo):
    noted = demo.open_id
    for note in ("Rang the warden twice", "No answer"):
        demo.act(note=note)
        demo.press("Ctrl+Return")
    assert "warden" not in words(demo.post)
    demo.press("/")
    demo.type("WARDE")
    demo.press("Return")
    assert demo.listed() == [noted]
    assert "Found “warden” in a note" in words(demo.post) and "warden twice" in words(demo.post)


def test_search_marks_what_it_found(demo):
    demo.press("/")
    demo.type("landl")
    demo.press("Return")
    marks = demo.post.editor.text.view.extraSelections()
    assert "landlord" in [mark.cursor.selectedText() for mark in marks]
