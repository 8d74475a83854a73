"""Builds the stand-alone application in dist/, and on Debian a .deb.

python packaging/build.py [--this-python]
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD, DIST = ROOT / "build", ROOT / "dist"
APP = DIST / "trident-review"
LIMIT_BYTES = 450_000_000


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT).stdout


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


def locked_python() -> Path:
    """An environment of its own, from the lock file, so that nothing else slips in."""
    python = BUILD / "env" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(BUILD / "env", with_pip=True)
    run(python, "-m", "pip", "install", "-q", "-r", HERE / "requirements.lock")
    return python


def build_application(python: Path) -> None:
    run(python, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", HERE / "trident.spec")
    run(python, HERE / "collect_licences.py", APP)
    if sys.platform == "linux":
        shrink()
    for bundle in DIST.glob("*.app") if sys.platform == "darwin" else ():
        run(python, HERE / "collect_licences.py", bundle / "Contents/Resources")
        # Last, since macOS calls a bundle damaged if any file was added after its signature.
        run("codesign", "--force", "--deep", "--sign", "-", bundle)
        run("codesign", "--verify", "--deep", "--strict", bundle)


def shrink() -> None:
    # On Linux the two programs are the same bytes.
    (APP / "trident").unlink()
    (APP / "trident").symlink_to("trident-review")
    # Many wheels ship debugging symbols. NumPy's patched libraries do not survive stripping.
    libraries = [*APP.rglob("*.so"), *APP.glob("_internal/libpython*")]
    run(
        "strip",
        "--strip-unneeded",
        *(p for p in libraries if p.resolve().parent.name != "numpy.libs"),
    )


def build_deb() -> Path:
    tree = BUILD / "deb"
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(APP, tree / "opt/trident-review", symlinks=True)
    for source, target in {
        HERE / "trident-review.desktop": "applications/trident-review.desktop",
        HERE / "trident-review.xml": "mime/packages/trident-review.xml",
        ROOT / "assets/icons/trident-review.svg": "icons/hicolor/scalable/apps/trident-review.svg",
    }.items():
        (tree / "usr/share" / target).parent.mkdir(parents=True)
        shutil.copyfile(source, tree / "usr/share" / target)
    (tree / "usr/bin").mkdir()
    for name in ("trident", "trident-review"):
        (tree / "usr/bin" / name).symlink_to(f"/opt/trident-review/{name}")

    version, architecture = (
        run(APP / "trident", "--version").strip(),
        run("dpkg", "--print-architecture").strip(),
    )
    libraries = [n for n in (HERE / "debian-packages.txt").read_text().splitlines() if n[0] != "#"]
    glibc = run("getconf", "GNU_LIBC_VERSION").split()[1]
    (tree / "DEBIAN").mkdir()
    (tree / "DEBIAN/control").write_text(
        f"Package: trident-review\nVersion: {version}\nArchitecture: {architecture}\n"
        "Maintainer: TRIDENT Review maintainers\nSection: science\nPriority: optional\n"
        f"Installed-Size: {size_of(tree) // 1024}\n"
        f"Depends: libc6 (>= {glibc}), libstdc++6, {', '.join(libraries)}\n"
        "Description: Offline review of posts that may show suicide risk\n"
        " Local models suggest a level, evidence and factors. A person decides.\n"
    )
    run("chmod", "-R", "u=rwX,go=rX", tree)
    deb = DIST / f"trident-review_{version}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", tree, deb)
    return deb


if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    build_application(Path(sys.executable) if "--this-python" in sys.argv else locked_python())
    print(f"{APP}: {size_of(APP) / 1e6:.0f} MB")
    if size_of(APP) > LIMIT_BYTES:
        sys.exit(f"That is over the limit of {LIMIT_BYTES / 1e6:.0f} MB.")
    if shutil.which("dpkg-deb"):
        print(build_deb())
