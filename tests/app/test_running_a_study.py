"""A two-round study in the real window: a site's codebook, three raters, gold and a report."""

import csv
from xml.etree import ElementTree

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.app.driver import accept, choose, click, fill, pause, pick, wait_until, words
from tests.app.test_leading_annotation import settle, take
from tests.helpers import PASSPHRASE, add, read_lines
from trident_core.domain.codebook import Level
from trident_core.project.store import Project
from trident_core.review.intents import AddFactor, Confirm, SetLevel, SetScale
from trident_core.review.session import ReviewSession
from trident_core.study import comparison

RATERS = ("Bo", "Cy", "Di")
PACKET_KEY = f"x'{'ab' * 32}'"  # raw, which spares SQLCipher its slow derivation


def add_entry(name, code, **texts):
    def answer(dialog):
        for field, text in {"definition": f"About {name}.", **texts}.items():
            dialog.texts[field].setPlainText(text)
        fill(name=name, code=code)(dialog)

    return answer


def deal(practice=0, checks=0):
    def answer(dialog):
        dialog.people.setPlainText("\n".join(RATERS))
        dialog.practice.setValue(practice)
        dialog.checks.setValue(checks)
        for field in (dialog.passphrase.first, dialog.passphrase.again):
            field.setText(PACKET_KEY)
        accept(dialog)

    return answer


def rate_elsewhere(path, disputed=None, level=Level.INDICATOR):
    with Project(path, PACKET_KEY) as packet:
        session = ReviewSession(packet, packet.settings.assignee)
        for key, post in packet.posts(packet.all_keys()).items():
            chosen = level if post.id == disputed else Level.INDICATOR
            for intent in (SetLevel(chosen), AddFactor("pets"), SetScale("Mood", "low"), Confirm()):
                session.perform(key, intent)


def rate_here(app, path):
    """Returns the id of the post of which the rater was unsure."""
    app.do(lambda: app.window.open_path(path), fill(passphrase=PACKET_KEY))
    assert "A practice post" in words(app.post) and not app.session.scoring.running
    app.press("4", "Return")
    assert "gold is Ideation" in words(app.post)
    app.press("Return")
    unsure = None
    while not app.notice("finished"):
        app.press("1")
        choose(app.post.editor.scales.choices["Mood"], "low")
        if unsure is None and app.open_id.startswith("s"):
            unsure = app.open_id
            app.press("U")
            app.type("is this a wish?")
            app.press("Esc")
        app.press("Return")
    return unsure


def merge_all(app, folder, round_name):
    for name in RATERS:
        packet = folder / f"study - {round_name} - {name}.trident"
        app.do("merge", pick(packet), fill(passphrase=PACKET_KEY))


def open_study(app, path):
    app.do(lambda: app.window.open_path(path), fill(passphrase=PASSPHRASE), accept)
    app.wait_for_scores()
    return app.compare()


def test_two_rounds_with_three_raters(app, tmp_path):
    path = tmp_path / "study.trident"
    with Project(path, PASSPHRASE, create=True) as project:
        project.change_settings(use="study")
        add(
            project,
            [{"id": f"s{n}", "text": f"The cat sat on mat {n}.", "wave": n % 2} for n in range(5)],
        )
    study = open_study(app, path)
    study.show_page(study.codebook)
    app.do(lambda: click(study, "Add a factor"), add_entry("pets", "PET"))
    app.do(lambda: click(study, "Add a scale"), add_entry("Mood", "MOO", values="low, high"))
    study.show_page(study.rounds)
    app.do(lambda: click(study, "Draw a set"), accept)
    add(
        app.session.project,
        [
            {"id": f"g{n}", "text": f"I wish I was dead, {n}.", "level": "Ideation"}
            for n in range(2)
        ],
    )
    app.session.reload()
    app.do(lambda: click(study, "Deal a round"), deal(practice=1, checks=1), pick(tmp_path))
    assert [row[3] for row in study.rounds.packets.content.rows] == ["Still out"] * 3

    unsure = rate_here(app, tmp_path / "study - Round 1 - Bo.trident")
    for name, level in (("Cy", Level.IDEATION), ("Di", Level.BEHAVIOR)):
        rate_elsewhere(tmp_path / f"study - Round 1 - {name}.trident", unsure, level)
    study = open_study(app, path)
    merge_all(app, tmp_path, "Round 1")
    assert "Checks with gold's level: 0 of 1" in app.notice("done")
    settle(study)
    assert {row[4] for row in study.rounds.packets.content.rows} == {"6 of 6"}

    study.show_page(study.posts)
    choose(study.posts.queue, comparison.QUESTIONS)
    post = study.posts.post
    assert "is this a wish?" in words(post) and len(post.table.sides) == 5
    take(post, 0, 4)
    post.reason.setText("only a wish")
    app.do(lambda: click(post, "Use as an example"), accept)
    app.do(lambda: click(post, "Save as gold"), lambda question: click(question, "Lower it"))
    study.show_page(study.rounds)
    app.do(lambda: click(study, "Deal a round"), deal(), pick(tmp_path))
    for name in RATERS:
        rate_elsewhere(tmp_path / f"study - Round 2 - {name}.trident")
    merge_all(app, tmp_path, "Round 2")

    study.show_page(study.agreement)
    agreed = []
    for group in (2, 3):
        choose(study.group, group)
        settle(study)
        agreed.append(
            (study.comparison.team.level_percent.value, study.comparison.team.level_percent.posts)
        )
    assert agreed == [(0.8, 5), (1, 4)]

    choose(study.group, 1)
    settle(study)
    app.do(lambda: click(study, "Make gold"), accept)
    settle(study)
    app.do("export_gold", accept, pick(tmp_path / "gold.jsonl"))
    gold = read_lines(tmp_path / "gold.jsonl")
    assert (
        sorted(row["gold_from"].split(":")[0] for row in gold)
        == ["Adjudicated"] + ["From raters"] * 4
    )
    assert all(row["factors"] == ["pets"] and row["scales"] == {"Mood": "low"} for row in gold)
    app.do("report", lambda d: (choose(d.format, ".html"), accept(d)), pick(tmp_path / "r.html"))
    report = (tmp_path / "r.html").read_text("utf-8")
    assert all(part in report for part in ("Mood: low", "pair by pair", "Round 2", "Adjudicated"))


def test_words_selected_with_the_mouse_are_marked_from_a_pop_up(demo):
    demo.open("N03")
    view = demo.post.editor.text.view.viewport()
    QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=QPoint(6, 16))
    QTest.mouseMove(view, QPoint(90, 16))
    QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=QPoint(90, 16))
    wait_until(QApplication.activePopupWidget)
    click(QApplication.activePopupWidget(), "● coping")
    (sentence,) = demo.post.editor.labels.factor_evidence["coping strategy"]
    assert sentence.text.startswith("Does anyone")


def test_breaking_an_evidence_rule_warns_and_still_confirms(demo):
    demo.open("N03")
    demo.press("2")
    assert "has a phrase" in words(demo.post)
    demo.press("Return")
    assert demo.session.index.reviewed.sum() == 1


def test_a_hidden_factor_is_neither_suggested_nor_offered(demo):
    demo.open("D01")
    assert "poor social support" in demo.post.editor.labels.factors
    study = demo.compare()
    study.show_page(study.codebook)
    table = study.codebook.table
    table.setCurrentItem(table.findItems("poor social support", Qt.MatchFlag.MatchExactly)[0])
    demo.do(study.codebook.edit, lambda d: (d.ticks["hidden"].setChecked(True), accept(d)))
    demo.open("D24")
    assert "poor social support" not in [chip.name for chip in demo.post.editor.chips]
    assert demo.queue.filters.factor.findText("poor social support") < 0


def choose_from_menu(owner, title):
    click(owner, "Export ▾")
    menu = QApplication.activePopupWidget()
    (action,) = (each for each in menu.actions() if each.text().startswith(title))
    menu.close()
    action.trigger()


def test_a_table_copies_and_saves_and_a_chart_saves_as_svg(demo, tmp_path):
    study = demo.compare()
    study.show_page(study.summary)
    pause()
    scores = study.summary.scores
    choose_from_menu(scores, "Copy as LaTeX")
    assert r"Composite & 0." in QGuiApplication.clipboard().text()
    demo.do(lambda: choose_from_menu(scores, "Save as CSV"), pick(tmp_path / "t.csv"))
    assert (
        list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))[1:]
        == scores.content.rows
    )
    chart = study.summary.confusion.parent()
    demo.do(lambda: choose_from_menu(chart, "Save as SVG"), pick(tmp_path / "c.svg"))
    assert "Ideation" in "".join(ElementTree.parse(tmp_path / "c.svg").getroot().itertext())


def test_a_slice_opens_its_posts(demo):
    study = demo.compare()
    study.show_page(study.slices)
    choose(study.slices.by, "level")
    wait_until(lambda: not study.slices.worker.busy)
    rows = study.slices.table.content.rows
    study.slices.table.opened.emit(0, 0)
    assert len(study.posts.list.keys) == int(rows[0][1]) and study.posts.isVisible()


def test_a_reason_outlasts_a_comparison_that_ends_and_an_undo(demo):
    study = demo.compare()
    study.show_page(study.posts)
    study.posts.choose(comparison.DISAGREEMENTS)
    post, first = study.posts.post, study.posts.post.key
    post.reason.setFocus()
    demo.type("as the ")
    study.posts.present(study.comparison, keep_rows=False)
    demo.type("codebook says")
    post.save(may_lower=True)
    assert post.key != first
    demo.press("Ctrl+Z")
    assert (post.key, post.reason.text()) == (first, "as the codebook says")
    assert demo.session.case(first).ruling is None
