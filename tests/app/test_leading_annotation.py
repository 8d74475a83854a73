import re
import shutil
from unittest.mock import Mock

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.app.driver import accept, choose, click, fill, pause, pick, wait_until, words
from tests.helpers import read
from trident_app.review import row_text
from trident_app.shell.opening import demo_path
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.labels import Labels, Prediction, Span
from trident_core.domain.posts import now
from trident_core.exchange.inputs import Input
from trident_core.inference.bundle import MANIFEST, open_bundle
from trident_core.project.store import Project
from trident_core.review.intents import Adjudicate
from trident_core.review.overview import overview
from trident_core.review.session import ReviewSession
from trident_core.study import comparison
from trident_core.training.checks import labelled_posts


def settle(tab):
    wait_until(lambda: not tab.worker.busy)
    pause()


def take(post, top, left):
    place = post.table.visualItemRect(post.table.item(top, left)).center()
    QTest.mouseClick(post.table.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_find_a_confusion_adjudicate_and_export_report_and_gold(demo, tmp_path):
    tab = demo.compare()
    choose(tab.other, "Noor (demo)")
    settle(tab)
    assert "8 posts in common" in tab.summary.coverage.text()
    chart = tab.summary.confusion
    chart.grab()
    cell = next(
        part for part in chart.parts if part.title.startswith("Indicator given as Ideation")
    )
    QTest.mouseClick(chart, Qt.MouseButton.LeftButton, pos=cell.area.center().toPoint())
    post = tab.posts.post
    assert post.title.text() == "D29 · elm"
    assert len(post.table.sides) == 7  # gold, five raters and the model
    assert [post.table.item(0, left).text() for left in (2, 4)] == ["Indicator", "Ideation"]
    take(post, 0, 4)
    click(post, "Save as gold")
    assert "needs a reason" in words(post)
    demo.type("passive wish")
    demo.press("Return")
    settle(tab)
    assert "adjudicated Ideation" in words(post)
    assert tab.comparison.summary.confusion[0, 1] == 0
    choose(tab.reference, "gold@1")
    settle(tab)
    assert tab.comparison.summary.confusion[0, 1] == 1

    demo.do(
        lambda: click(tab, "Export report"),
        lambda d: (choose(d.format, ".html"), accept(d)),
        pick(tmp_path / "r.html"),
    )
    report = (tmp_path / "r.html").read_text("utf-8")
    assert "D29" in report and "disappear" not in report and "kappa" in report
    assert "Confusion" in report and not re.search("src=|href=", report)
    demo.do(lambda: click(tab, "Export gold"), accept, pick(tmp_path / "gold.jsonl"))
    trainable = {
        r.post.id: r.labels.level
        for r in labelled_posts([Input.of_file(tmp_path / "gold.jsonl")])[0]
    }
    assert len(trainable) == 39 and trainable["D29"] == Level.IDEATION


def test_differing_decisions_are_settled_by_an_edit(demo):
    tab = demo.compare()
    tab.show_page(tab.posts)
    choose(tab.posts.queue, comparison.CONFLICTS)
    post = tab.posts.post
    assert {"Sam (demo)", "Noor (demo)"} < {side.title for side in post.table.sides}
    key = post.key
    choose(post.table.choices["Level"], "Attempt")
    post.reason.setText("neither")
    click(post, "Save as gold")
    settle(tab)
    assert demo.session.case(key).standing.labels.level == Level.ATTEMPT
    assert len(tab.comparison.queues[comparison.CONFLICTS]) == 1


def test_a_new_bundle_scores_again_and_the_old_answers_stay(demo, tmp_path):
    shipped = open_bundle()
    shutil.copytree(shipped.folder, tmp_path / "new")
    (tmp_path / "new" / MANIFEST).write_text(
        shipped.manifest.model_copy(update={"name": "new"}).model_dump_json()
    )
    demo.do("settings", fill(model=str(tmp_path / "new")))
    demo.wait_for_scores()
    tab = demo.compare()
    choose(tab.reference, f"model:{shipped.id}")
    settle(tab)
    assert tab.comparison.other.model.startswith("new-")
    assert tab.comparison.summary.scores["risk_f1"].value == 1


def blind_pictures(demo):
    demo.press("Ctrl+B")
    demo.queue.filters.more_button.setChecked(False)
    click(demo.queue, "Filters")
    seen = []
    for order in ("risk", "author"):
        choose(demo.queue.filters.order, order)
        seen.append(demo.listed())
    for post in ("D37", "D17", "D33", "D29"):
        pause(30)
        demo.queue.list.scrollToTop()  # from wherever the sighted queue had left it
        demo.open(post)
        demo.window.activateWindow()
        demo.queue.list.setFocus()
        pause(30)
        seen += [demo.window.grab().toImage(), [str(demo.queue.list.text_at(n)) for n in range(40)]]
        seen.append([each.accessibleName() for each in demo.post.editor.levels])
    return seen


def test_blind_mode_looks_the_same_whatever_the_model_and_others_say(demo, built_demo, monkeypatch):
    monkeypatch.setattr(row_text, "now", Mock(return_value=now()))  # rows show a post's age
    first = blind_pictures(demo)
    hidden = ("tab_1", "tab_2", "tab_3", "peek", "history", "handover", "author_summary", "audit")
    assert not any(demo.window.commands[name].isEnabled() for name in hidden)
    assert not any(demo.space.tabs.isTabEnabled(n) for n in (1, 2, 3))

    demo.do("close")
    shutil.copy(built_demo, demo_path())
    with Project(demo_path(), None) as project:
        other = Labels(Level.ATTEMPT, (Span("x", 0, 1),), ("substance use",))
        answers = {key: Prediction(other, (0, 0, key / 100, 1 - key / 100)) for key in range(1, 51)}
        project.save_predictions(project.settings.model, answers)
        for key in range(1, 41, 3):
            ReviewSession(project, "Lead").perform(key, Adjudicate(other, "changed", True))
    demo.do("demo")
    assert blind_pictures(demo) == first


def test_an_annotation_records_whether_it_was_blind(demo, tmp_path):
    pause(50)  # D38 is drawn in the queue, and never opened
    demo.press("Ctrl+B")
    for post in ("D38", "N09"):
        demo.open(post)
        demo.press("2", "Return")
    demo.do("export", accept, pick(tmp_path / "mine.xlsx"))
    records = read(tmp_path / "mine.xlsx")
    assert [(r.annotations[0].blind, r.prediction, r.answer.factors) for r in records] == [
        (False, None, ()),
        (True, None, ()),
    ]
    sway = overview(demo.session.project, demo.session.index).sway
    assert records[0].post.extra == {}
    assert (sway["Blind"][1], sway["Suggestion shown"][1]) == (33, 11)


def test_an_adjudicated_post_opens_with_the_ruling(demo):
    (key,) = demo.session.project.keys_of(["D38"])
    ruling = Labels(Level.INDICATOR, (), (), timing=Timing.NONE)
    demo.session.perform(key, Adjudicate(ruling, "about a film"))
    demo.open("D38")
    assert (demo.post.editor.labels, demo.post.state.text()) == (ruling, "✓ Adjudicated")
    demo.press("M")
    assert demo.post.editor.labels.level.severe
