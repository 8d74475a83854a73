import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["HF_HUB_OFFLINE"] = "1"

import pytest
from hypothesis import HealthCheck, settings

import trident_core  # noqa: F401 (telemetry off before anything loads onnxruntime)
from trident_core.cli.main import main
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import Scorer
from trident_core.project.store import Project

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def shared_windows_home(tmp_path_factory):
    """Windows ignores HOME, and a fixture that outlives one test runs before `home`."""
    os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(tmp_path_factory.mktemp("windows-home"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keeps settings, logs and the demo out of the real home folder."""
    folder = tmp_path_factory.mktemp("home")
    windows = ("USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA", "WIN_PD_OVERRIDE_APPDATA")
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", *windows):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.delenv("TRIDENT_PASSPHRASE", raising=False)
    return folder


@pytest.fixture(scope="session")
def scorer():
    return Scorer(open_bundle())


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "plain.trident", None, create=True) as made:
        yield made


@pytest.fixture
def trident(capsys):
    """Runs the command, and gives its status, standard output and standard error."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write
