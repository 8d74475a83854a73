# PyInstaller's description of the stand-alone application. Run it through build.py.
import re
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

root = Path(SPECPATH).parent
analysis = Analysis(
    [str(root / "packaging/launch.py")],
    pathex=[str(root)],
    datas=[
        (str(root / "assets"), "trident_core/_assets"),
        # Alembic reads these as files.
        (str(root / "trident_core/project/storage/migrations"), "trident_core/project/storage/migrations"),
        *collect_data_files("py3langid"),
    ],
    hiddenimports=[*collect_submodules("arro3"), "alembic.op", "alembic.context"],
    excludes=[
        *("torch", "transformers", "pandas", "scipy", "sklearn", "onnx", "submitit"),
        *("trident_core.training", "trident_core.routing.router", "huggingface_hub", "hf_xet"),
        *("tkinter", "sqlite3", "readline", "setuptools", "zstandard.backend_cffi", "yaml"),
        *("PySide6.QtNetwork", "PySide6.QtDBus", "onnxruntime.transformers"),
    ],
)

if sys.platform == "linux":
    # Qt's X11 and font libraries must match the desktop's, so only Python's own are shipped.
    pythons = ("python3", "crypto.", "ssl.", "ffi.", "bz2.", "lzma.", "z.", "uuid.")
    analysis.exclude_system_libraries([f"lib{name}*" for name in pythons])

# Parts of Qt and onnxruntime that nothing here loads.
UNUSED = re.compile(
    r"libonnxruntime\.(so|\d)|Qt6?(Quick|Qml|Pdf|Network|VirtualKeyboard|EglFS|EglFs)|opengl32sw"
    r"|translations|plugins/(tls|networkinformation|generic|egldeviceintegrations)"
    r"|platforms/(lib)?q(eglfs|linuxfb|minimal|vnc|vkkhr)|platformthemes/libqgtk|imageformats/(lib)?q(?!svg)"
    r"|__pycache__"
)
binaries, datas = (
    [entry for entry in entries if not UNUSED.search(Path(entry[0]).as_posix())]
    for entries in (analysis.binaries, analysis.datas)
)

archive = PYZ(analysis.pure)
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=name == "trident")
    for name in ("trident-review", "trident")
]
folder = COLLECT(*programs, binaries, datas, name="trident-review")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="TRIDENT Review.app",
        info_plist={"CFBundleExecutable": "trident-review", "LSBackgroundOnly": False},
    )
