"""A fresh process scores a file and opens the window, with every way out watched."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import POSTS, write_lines

SCRIPT = """
import json, sys
from pathlib import Path
attempts = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and attempts.append(event))

from trident_app import main
from trident_app.shell import opening
from trident_core.cli.main import app
from PySide6.QtCore import QTimer

app(["score", "posts.jsonl", "-o", "scored.jsonl"], standalone_mode=False)

class Window(main.MainWindow):
    def run(self, command):
        super().run(command)
        self.workspace.review.step(1)
        QTimer.singleShot(200, self.close)

main.MainWindow, sys.argv = Window, ["trident-review", "--demo"]
main.main()
heavy = sorted({"torch", "transformers", "pandas", "huggingface_hub"} & set(sys.modules))
print(json.dumps({"attempts": attempts, "heavy": heavy}))
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, home = tmp_path_factory.mktemp("offline"), tmp_path_factory.mktemp("fresh-home")
    write_lines(folder / "posts.jsonl", POSTS)
    # CI=true also silences onnxruntime, and would hide a fault.
    kept = {
        k: v
        for k, v in os.environ.items()
        if not k.startswith(("CI", "ORT_", "XDG_", "HF_", "GITHUB_"))
    }
    calls = folder / "calls.txt"
    tracer = ["strace", "-f", "--seccomp-bpf", "-o", calls, "-e", "trace=socket,socketpair,execve"]
    command = [*(tracer if shutil.which("strace") else []), sys.executable, "-c", SCRIPT]
    environment = kept | {"HOME": str(home), "TMPDIR": str(home)}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), home, calls


def test_no_connection_and_no_heavy_library(run):
    # On Windows, onnxruntime asks for the machine's own name, which is no connection.
    assert (set(run[0]["attempts"]) - {"socket.gethostname"}, run[0]["heavy"]) == (set(), [])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ignore HOME")
def test_no_telemetry_or_temporary_file_is_left(run):
    files = [path for path in run[1].rglob("*") if path.is_file()]
    assert [p.name for p in files if "fontconfig" not in p.parts] == ["Demo.trident"]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_native_libraries_open_no_network_socket(run):
    calls = run[2].read_text()
    assert "execve" in calls and "AF_INET" not in calls
