"""The built package, away from the checkout."""

import subprocess
import sys

from tests.support.sandbox import ROOT


def test_an_installed_wheel_is_whole_and_mines_the_examples(repo, tmp_path, monkeypatch):
    site = tmp_path / "site"
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, ROOT], check=True)
    monkeypatch.setenv("PYTHONPATH", str(site))

    def installed(*arguments):
        return subprocess.check_output([site / "bin" / "dreamhooks", *arguments], text=True)

    source = (path for path in (ROOT / "dreamhooks").rglob("*.*") if "__pycache__" not in path.parts)
    assert [path for path in source if not (site / path.relative_to(ROOT)).exists()] == []
    installed("dream", "--backend", "none", "--transcripts", ROOT / "examples")
    assert "Always use pnpm, not npm." in installed("brief")
