"""What scripts/test runs once it has found a Python.

Tools and caches stay outside the checkout, because installing the plugin from a folder copies all of it.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._environment import REQUIRED_MODULES, Environment

CLIENT_VERSION = "2.1.358"
ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dreamhooks-test"


def main(pytest_arguments: list[str]) -> int:
    tools = Environment(str(CACHE), str(ROOT / "requirements" / "test.txt"), (*REQUIRED_MODULES, "pytest"))
    try:
        tools.ensure()
    except DreamhooksError as error:
        sys.exit(str(error))
    variables = os.environ | {
        "TEST_CLIENT": os.environ.get("TEST_CLIENT") or install_client(),
        "RUFF_CACHE_DIR": str(CACHE / "ruff"),
        "MYPY_CACHE_DIR": str(CACHE / "mypy"),
        "HYPOTHESIS_STORAGE_DIRECTORY": str(CACHE / "hypothesis"),
    }
    steps = {
        "lint": ["ruff", "check", "."],
        "format": ["ruff", "format", "--check", "."],
        "types": ["mypy"],
        "imports": ["lint-imports", "--no-cache"],
        "tests": [
            "pytest",
            "-n",
            "3",
            "--dist",
            "worksteal",
            "-o",
            f"cache_dir={CACHE / 'pytest'}",
            *pytest_arguments,
        ],
    }
    failed = []
    for name, (program, *arguments) in steps.items():
        print(f"== {name}", flush=True)
        if subprocess.call([os.path.join(tools.programs, program), *arguments], cwd=ROOT, env=variables):
            failed.append(name)
    print(f"Failed: {', '.join(failed)}" if failed else "All checks passed.")
    return 1 if failed else 0


def install_client() -> str:
    """The pinned Claude Code binary, or "" if it cannot be had: its tests then skip, or fail in CI."""
    folder = CACHE / f"client-{CLIENT_VERSION}"
    marker = folder / "ready"
    if not marker.exists() and (npm := shutil.which("npm")):
        print(f"Installing Claude Code {CLIENT_VERSION} in {folder}", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        options = ["--prefix", str(folder), "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        package = f"@anthropic-ai/claude-code@{CLIENT_VERSION}"
        if subprocess.call([npm, "install", *options, package], cwd=folder) == 0:
            marker.touch()
    # The install script only copies the platform package's binary, and newer npm does not run it.
    binaries = sorted(folder.glob("node_modules/@anthropic-ai/claude-code-*/claude*"))
    if marker.exists() and binaries:
        return str(binaries[0])
    marker.unlink(missing_ok=True)
    print("Claude Code could not be installed with npm, so the tests that drive it cannot run.", flush=True)
    return ""


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
