"""The checks behind `trident doctor`."""

import os
import platform
import tempfile
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from trident_core import __version__
from trident_core.domain.errors import TridentError
from trident_core.domain.posts import Post
from trident_core.faults import log_path

_LIBRARIES = (
    "numpy",
    "onnxruntime",
    "tokenizers",
    "sqlalchemy",
    "zstandard",
    "PySide6",
)
_WITHOUT_VERSION = ("python_calamine", "arro3.io", "alembic", "PySide6.QtWidgets")


def _libraries() -> str:
    for name in _WITHOUT_VERSION:
        import_module(name)
    return ", ".join(f"{name} {import_module(name).__version__}" for name in _LIBRARIES)


def _processor() -> str:
    features = import_module("numpy._core._multiarray_umath").__cpu_features__
    useful = [name for name in ("AVX2", "AVX512F", "AVX512VNNI", "ASIMDDP") if features.get(name)]
    return (
        f"{platform.machine()}, {os.cpu_count()} cores, "
        f"{' '.join(useful) or 'no fast 8-bit arithmetic'}"
    )


def _model(folder: Path | None) -> str:
    from trident_core.inference.bundle import open_bundle
    from trident_core.inference.scorer import Scorer

    bundle = open_bundle(folder)
    scorer = Scorer(bundle)
    if error := scorer.score(Post("check", "The garden needs water and I am tired.")).error:
        raise TridentError(error)
    if not scorer.score(Post("check", "El jardín necesita agua y estoy muy cansado.")).error:
        raise TridentError("the language check let a Spanish sentence through")
    return f"{bundle.id}, {len(bundle.manifest.hashes)} hashes match, and it scores"


def _encryption() -> str:
    from trident_core.project.storage.database import is_encrypted
    from trident_core.project.store import Project

    with tempfile.TemporaryDirectory() as folder:
        with Project(Path(folder, "check.trident"), "check", create=True) as project:
            cipher = project.run_alone("PRAGMA cipher_version")[0]
        if not is_encrypted(project.path):
            raise TridentError("a new project was written in the clear")
    return f"SQLCipher {cipher}"


def _extras() -> str:
    from trident_core.inference.runtime import gpu_provider
    from trident_core.routing import router_available

    extras = {
        "training": all(map(find_spec, ("torch", "onnx", "sentencepiece"))),
        "routing": router_available(),
        "GPU scoring": gpu_provider(),
    }
    return ", ".join(f"{name} {'' if found else 'not '}installed" for name, found in extras.items())


def run_checks(model: Path | None) -> Iterator[tuple[str, bool, str]]:
    checks: dict[str, Callable[[], str]] = {
        "Release": lambda: (
            f"{__version__}, Python {platform.python_version()}, {platform.platform()}"
        ),
        "Processor": _processor,
        "Libraries": _libraries,
        "Model": lambda: _model(model),
        "Encryption": _encryption,
        "Extras": _extras,
        "Error log": lambda: str(log_path()),
    }
    for name, check in checks.items():
        try:
            yield name, True, check()
        except (TridentError, ImportError, OSError) as error:
            yield name, False, str(error)
