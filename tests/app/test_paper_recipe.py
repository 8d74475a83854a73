"""The paper's recipe, from the shared task's workbook to the window."""

from pathlib import Path

from tests import tiny
from tests.helpers import POSTS, add, exported
from trident_core.inference.bundle import open_bundle
from trident_core.project.store import Project

PAPER = Path(__file__).parents[2] / "training/paper.toml"


def fewer_models(member):
    """One member of each sort, with the fewest seeds and folds that still vote and calibrate."""
    if member["name"].removeprefix("factors-").isdecimal():
        return None
    seeds = member.get("seeds", [1])[: 2 if member["kind"] == "tagger" else 1]
    return member | {"seeds": seeds, "folds": min(member.get("folds", 1), 2)}


def test_the_papers_recipe_builds_a_bundle_that_the_app_scores_with(app, tmp_path, trident):
    recipe, out = tiny.paper_recipe(PAPER, tmp_path, fewer_models), tmp_path / "bundle"
    workbook = tiny.task_workbook(tmp_path / "task.xlsx", posts=24)
    status, _, said = trident("train", recipe, "--data", workbook, "--out", out, "--workers", 1)
    assert status == 0, said

    with Project(tmp_path / "p.trident", None, create=True) as project:
        add(project, POSTS[:3])
    app.window.preferences.model = out
    app.do(lambda: app.window.open_path(project.path))
    app.wait_for_scores()
    assert app.session.model == open_bundle(out).id
    assert all(row["model"]["level"] for row in exported(app.session.project).values())
