"""Teaching the model a factor of one's own, and setting the second look, in the real window."""

import sys

from tests.app.driver import accept, choose, click, fill, pick, words
from tests.helpers import PASSPHRASE, add, decide
from tests.pets import PETS, pet_rows
from trident_core.inference.bundle import open_bundle
from trident_core.project.store import Project


def chips(app, post_id):
    app.open(post_id)
    return [chip.name for chip in app.post.editor.chips]


def describe_pets(dialog):
    dialog.texts["definition"].setPlainText("The writer speaks of an animal that they keep.")
    fill(name=PETS, code="PET")(dialog)


def ask_for_posts(dialog):
    click(dialog, "Learn")
    assert "Not recommended" in words(dialog) and "30 more examples of pets" in words(dialog)
    assert not dialog.accept_button.isVisible()
    click(dialog, "Show the 20 posts")


def learn_and_adopt(dialog):
    choose(dialog.only, (PETS,))
    click(dialog, "Learn")
    assert "Not yet proven for pets" in words(dialog)
    click(dialog, "Save as a bundle")
    accept(dialog)


def test_add_a_factor_label_for_it_adapt_see_its_chips_and_go_back(app, tmp_path, monkeypatch):
    for name in ("torch", "transformers"):
        monkeypatch.setitem(sys.modules, name, None)
    rows = {row["id"]: row for row in pet_rows()[:27]}
    with Project(path := tmp_path / "site.trident", PASSPHRASE, create=True) as project:
        add(project, [{"id": name, "text": row["text"]} for name, row in rows.items()])
    app.do(lambda: app.window.open_path(path), fill(passphrase=PASSPHRASE), accept)
    app.wait_for_scores()
    study = app.compare()
    study.show_page(study.codebook)
    app.do(lambda: click(study.codebook, "Add a factor"), describe_pets)

    app.do("improve", ask_for_posts)
    offered = app.listed()
    for post_id in offered:
        app.open(post_id)
        if rows[post_id]["factors"]:
            app.do("factors", fill(search=PETS))
        app.do("confirm")
    assert app.session.index.reviewed.sum() == 20
    add(
        app.session.project,
        [{"id": "dog", "text": "My dog is ill."}, {"id": "tax", "text": "My tax form is due."}],
    )
    app.session.reload()

    app.do("improve", learn_and_adopt, pick(tmp_path), accept)
    assert open_bundle(tmp_path / app.session.model).id == app.session.model
    app.wait_for_scores()
    assert PETS in chips(app, "dog") and PETS not in chips(app, "tax")

    app.answer_notice("adopted", "Go back")
    app.wait_for_scores()
    assert app.session.model == open_bundle().id and PETS not in chips(app, "dog")
    assert app.session.index.reviewed.sum() == 20


def test_the_second_look_is_set_by_the_share_to_catch(demo):
    for key in range(1, 11):
        decide(demo.session.project, key, "Ben", "Behavior")
    demo.session.reload()

    def catch_all(dialog):
        choose(dialog.sensitivity, "own")
        dialog.catches.setValue(100)
        assert "second look" in dialog.workload.text()
        accept(dialog)

    demo.do("site", catch_all)
    assert demo.session.project.settings.sensitivity.catches == 100
