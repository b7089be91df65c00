import os
import shutil
import subprocess
import sys

import pytest

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.stable_launcher import follow_launcher, install_stable_launcher, stable_launcher_path
from tests.support.sandbox import LAUNCHER, ROOT


def version(folder):
    launcher = folder / "scripts" / "dreamhooks"
    launcher.parent.mkdir(parents=True)
    launcher.write_text(f'#!/bin/sh\necho {folder.name} "$@"\n')
    launcher.chmod(0o755)
    return launcher


def run(*arguments):
    return subprocess.run([stable_launcher_path(), *arguments], capture_output=True, encoding="utf-8")


@pytest.fixture
def versions(sandbox, monkeypatch):
    config = sandbox.home / "it's $5 [a] 設定"
    folder = config / "plugins" / "cache" / "market" / "dreamhooks"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(config))
    monkeypatch.setenv("DREAMHOOKS_LAUNCHER", str(version(folder / "0.9.0")))
    install_stable_launcher()
    return folder


def test_it_runs_the_real_launcher(monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_LAUNCHER", str(LAUNCHER))
    assert install_stable_launcher() == stable_launcher_path()
    assert run("--version").stdout.startswith("dreamhooks ")


@pytest.mark.parametrize("retire", [shutil.rmtree, lambda folder: (folder / ".orphaned_at").touch()])
def test_it_finds_an_update_before_any_session_has_started(versions, retire):
    assert run("a  b").stdout == "0.9.0 a  b\n"
    version(versions / "0.10.0")
    (version(versions / "0.9.5").parents[1] / ".orphaned_at").touch()
    retire(versions / "0.9.0")
    assert run("status").stdout == "0.10.0 status\n"


def test_an_uninstalled_plugin_is_not_run(versions):
    (versions / "0.9.0" / ".orphaned_at").touch()
    done = run("status")
    assert (done.returncode, done.stdout) == (1, "")
    assert "no longer installed" in done.stderr


def test_a_plugin_from_a_directory_runs_there_until_it_is_uninstalled(versions, tmp_path, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_LAUNCHER", str(version(tmp_path / "clone")))
    follow_launcher()
    assert run().stdout == "clone\n"
    (versions / "0.9.0" / ".orphaned_at").touch()
    assert run().returncode == 1


def test_following_writes_only_what_exists_and_has_changed(versions):
    before = os.stat(stable_launcher_path()).st_ino
    follow_launcher()
    assert os.stat(stable_launcher_path()).st_ino == before
    os.unlink(stable_launcher_path())
    follow_launcher()
    assert not os.path.exists(stable_launcher_path())


def test_following_loads_nothing_that_slows_a_hook(versions):
    code = "import dreamhooks._core.stable_launcher as s, sys; s.follow_launcher(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=ROOT, text=True).split()
    assert not {"re", "glob", "shlex", "typing", "collections"} & set(loaded)


def test_without_a_launcher_there_is_nothing_to_point_at():
    with pytest.raises(DreamhooksError, match="Install dreamhooks again"):
        install_stable_launcher()
