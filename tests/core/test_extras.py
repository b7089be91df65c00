"""Building an extra, from a lock file and a wheel of the test's own."""

import hashlib
import os
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dreamhooks._core.extras import EXTRA_MODULES
from tests.support.plugin import copy_plugin
from tests.support.sandbox import ROOT
from tests.test_environment import pins

USE = """import sys; sys.path.insert(0, sys.argv[1])
from dreamhooks._core.extras import require_extra
require_extra("mural")
import PIL; print(PIL.WORD)"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.delenv("DREAMHOOKS_ENVIRONMENT")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    for installer in ("PIP", "UV"):
        monkeypatch.setenv(f"{installer}_FIND_LINKS", str(tmp_path))
    wheel = tmp_path / "tiny-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("PIL/__init__.py", "WORD = 'built'")
        archive.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        archive.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("tiny-1.dist-info/RECORD", "")
    plugin = copy_plugin(tmp_path / "plugin")
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    (plugin / "requirements" / "mural.txt").write_text(f"--no-index\ntiny==1 --hash=sha256:{digest}\n")
    return plugin


def use(plugin):
    return subprocess.run([sys.executable, "-I", "-S", "-c", USE, plugin], capture_output=True, text=True)


def test_an_extra_is_built_once_and_announced(plugin):
    first, second = use(plugin), use(plugin)
    assert (first.stdout, second.stdout) == ("built\n", "built\n")
    assert "downloading" in first.stderr
    assert second.stderr == ""


def test_a_failed_download_names_the_extra_and_the_remedy(plugin, tmp_path):
    (tmp_path / "tiny-1-py3-none-any.whl").unlink()
    message = use(plugin).stderr.splitlines()[-1]
    assert "The mural extra is not ready" in message
    assert "Check pip's index settings" in message


def test_a_pip_install_is_told_to_use_pip(plugin):
    (plugin / "requirements" / "mural.txt").unlink()
    assert "pip install 'dreamhooks[mural]'" in use(plugin).stderr


@pytest.mark.parametrize("name", EXTRA_MODULES)
def test_the_lock_of_an_extra_follows_pyproject(name):
    """Run scripts/lock when this fails."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = {canonicalize_name(r.name): r for r in map(Requirement, project["optional-dependencies"][name])}
    locked = pins(f"{name}.txt")
    assert locked <= pins("test.txt")
    assert all(dict(locked)[package] in wanted[package].specifier for package in wanted)
    assert {canonicalize_name(packages_distributions()[m][0]) for m in EXTRA_MODULES[name]} == set(wanted)
