"""Copies into FOLDER/licences the licence of every package and system library in the build."""

import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import distributions
from pathlib import Path

NOTICE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


def python_packages(target: Path) -> None:
    for package in distributions():
        folder = target / f"{package.name}-{package.version}"
        folder.mkdir(exist_ok=True)
        # Some wheels state their licence only in their metadata.
        (folder / "METADATA.txt").write_text(package.read_text("METADATA") or "", "utf-8")
        for file in package.files or ():
            if (
                NOTICE.search(str(file))
                and file.suffix not in (".py", ".pyc")
                and file.locate().is_file()
            ):
                shutil.copyfile(file.locate(), folder / "-".join(file.parts[1:]))
    for folder in (sysconfig.get_path("stdlib"), sys.base_prefix):
        for file in Path(folder).glob("LICENSE.txt"):
            shutil.copyfile(file, target / "Python.txt")


def system_libraries(application: Path, target: Path) -> None:
    names = [f"*/{path.name}" for path in (application / "_internal").glob("lib*.so*")]
    owners = subprocess.run(
        ["dpkg-query", "-S", *names], capture_output=True, text=True, check=False
    )
    for package in {line.split(":")[0] for line in owners.stdout.splitlines()}:
        for file in Path("/usr/share/doc", package).glob("copyright"):
            (target / package).mkdir(exist_ok=True)
            shutil.copyfile(file, target / package / "copyright")


if __name__ == "__main__":
    licences = Path(sys.argv[1], "licences")
    shutil.copytree(Path(__file__).with_name("licences"), licences, dirs_exist_ok=True)
    python_packages(licences)
    if shutil.which("dpkg-query"):
        system_libraries(Path(sys.argv[1]), licences)
