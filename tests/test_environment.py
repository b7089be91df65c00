"""Building the environment, from a lock file and a wheel of the tests' own."""

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._environment import REQUIRED_MODULES, Environment
from tests.support.plugin import context_of, copy_plugin, report_entry_points, run_hook
from tests.support.sandbox import CLOSED_URL, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
UV = shutil.which("uv", path=sysconfig.get_path("scripts"))


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    folder = tmp_path / "wheels"
    folder.mkdir()
    monkeypatch.delenv("DREAMHOOKS_ENVIRONMENT")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    for installer in ("PIP", "UV"):
        monkeypatch.setenv(f"{installer}_FIND_LINKS", str(folder))
    return folder


@pytest.fixture
def plugin(tmp_path, wheels):
    plugin = report_entry_points(copy_plugin(tmp_path / "Zoë's 插件"))
    publish(wheels, plugin)
    return plugin


@pytest.fixture
def without_uv(sandbox, monkeypatch):
    for name in ("mkdir", "mv"):
        (sandbox.bin / name).symlink_to(shutil.which(name))
    (sandbox.bin / "python3").symlink_to(sys._base_executable)
    monkeypatch.setenv("PATH", str(sandbox.bin))


def lock_file(plugin):
    return plugin / "requirements" / "runtime.txt"


def environment_of(plugin, sandbox):
    return Environment(str(sandbox.cache), str(lock_file(plugin)), REQUIRED_MODULES)


def publish(wheels, plugin, version="1", source=""):
    wheel = wheels / f"tiny-{version}-py3-none-any.whl"
    info = f"tiny-{version}.dist-info"
    files = {f"{module}/__init__.py": source for module in REQUIRED_MODULES} | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: tiny\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    lock_file(plugin).write_text(f"--no-index\ntiny=={version} --hash=sha256:{digest}\n")
    return wheel


def start(plugin):
    command = [plugin / "scripts" / "dreamhooks", "status"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, **pipes, encoding="utf-8", start_new_session=True)


def slash(plugin):
    return context_of(run_hook("UserPromptExpansion", {"command_args": ""}, plugin=plugin))


def pins(name):
    text = (ROOT / "requirements" / name).read_text()
    entries = [line for line in text.replace("\\\n", "").splitlines() if not line.startswith("#")]
    assert all("--hash=sha256:" in entry for entry in entries)
    assert "://" not in text
    return {tuple(re.match(r"([\w.-]+)==(\S+)", entry).groups()) for entry in entries}


def test_the_lock_files_follow_pyproject():
    """Run scripts/lock when this fails."""
    runtime, test = pins("runtime.txt"), pins("test.txt")
    assert runtime <= test
    for wanted, locked in [
        (PROJECT["dependencies"], runtime),
        (PROJECT["optional-dependencies"]["test"], test),
    ]:
        for requirement in map(Requirement, wanted):
            assert dict(locked)[canonicalize_name(requirement.name)] in requirement.specifier


def test_every_dependency_is_checked():
    checked = {canonicalize_name(packages_distributions()[module][0]) for module in REQUIRED_MODULES}
    assert checked == {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"]}


def test_pip_builds_it_once_and_the_download_is_mentioned(plugin, without_uv):
    first, second = (json.loads(slash(plugin)) for _ in range(2))
    assert ("downloaded" in first["note"], second["note"]) == (True, "")
    assert os.listdir(os.path.join(second["path"][-1], "typer", "__pycache__"))


def test_uv_builds_it_once_for_commands_that_start_together(plugin, sandbox):
    assert UV, "uv is among the test dependencies"
    results = [process.communicate() for process in [start(plugin) for _ in range(3)]]
    [packages] = {json.loads(out)["path"][-1] for out, _ in results}
    assert sum("dreamhooks: downloading" in err for _, err in results) == 1
    with open(os.path.join(packages, "tiny-1.dist-info", "INSTALLER")) as installer:
        assert installer.read().strip() == "uv"


def test_pip_takes_over_when_uv_fails(plugin, sandbox):
    sandbox.add_program("uv", "exit 2")
    assert "downloaded" in json.loads(slash(plugin))["note"]


def test_a_tampered_download_is_refused_and_the_next_try_starts_afresh(plugin, wheels, sandbox):
    pinned = lock_file(plugin).read_text()
    genuine = (wheel := wheels / "tiny-1-py3-none-any.whl").read_bytes()
    publish(wheels, plugin, source="tampered = True")
    lock_file(plugin).write_text(pinned)
    assert "Could not download" in slash(plugin)
    wheel.write_bytes(genuine)
    assert "downloaded" in json.loads(slash(plugin))["note"]


def test_offline_a_command_says_what_it_lacks(plugin, wheels, monkeypatch):
    next(wheels.iterdir()).unlink()
    lock_file(plugin).write_text(lock_file(plugin).read_text().replace("--no-index", ""))
    for variable in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
        monkeypatch.setenv(variable, CLOSED_URL)
    process = start(plugin)
    _, err = process.communicate()
    assert (process.returncode, "index cannot be reached" in err, "Traceback" in err) == (1, True, False)


def test_a_package_without_a_wheel_is_named_and_never_built(plugin, wheels, sandbox):
    next(wheels.iterdir()).unlink()
    with zipfile.ZipFile(source := wheels / "tiny-1.zip", "w") as archive:
        archive.writestr("tiny-1/setup.py", "raise SystemExit('a build ran')")
    digest = hashlib.sha256(source.read_bytes()).hexdigest()
    lock_file(plugin).write_text(f"--no-index\ntiny==1 --hash=sha256:{digest}\n")

    answer = slash(plugin)
    assert "no tiny==1 that is built for Python 3." in answer
    assert str(sandbox.cache / "python") in answer


def test_packages_that_do_not_import_are_not_marked_ready(plugin, wheels, sandbox):
    publish(wheels, plugin, source="raise ImportError('wrong architecture')")
    assert "wrong architecture" in slash(plugin)
    assert not list(sandbox.cache.glob("environments/*/ready"))


def test_a_killed_build_leaves_no_lock_behind(plugin, sandbox):
    stalled = sandbox.root / "stalled"
    uv = sandbox.add_program("uv", f": > '{stalled}'; sleep 600")
    with start(plugin) as process:
        while not stalled.exists() and process.poll() is None:
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    uv.unlink()
    assert "downloaded" in json.loads(slash(plugin))["note"]


def test_deleted_files_are_restored(plugin, sandbox):
    environment = environment_of(plugin, sandbox)
    environment.ensure()
    os.unlink(os.path.join(environment.packages, "rich", "__init__.py"))
    assert (environment.ensure(), environment.ensure()) == (True, False)


def test_a_new_lock_gets_a_new_environment_and_long_unused_ones_go(plugin, wheels, sandbox):
    built = []
    for version in "123":
        publish(wheels, plugin, version)
        built.append(environment_of(plugin, sandbox))
        built[-1].ensure()
        if version == "1":
            os.utime(built[0].marker, (0, 0))
    assert [os.path.exists(environment.folder) for environment in built] == [False, True, True]


def test_a_python_without_ensurepip_borrows_a_pip_or_says_how_to_get_one(
    plugin, sandbox, without_uv, monkeypatch
):
    monkeypatch.setitem(sys.modules, "ensurepip", None)
    monkeypatch.setitem(sysconfig.get_config_vars(), "WHEEL_PKG_DIR", "")
    with pytest.raises(DreamhooksError, match="python3-pip"):
        environment_of(plugin, sandbox).ensure()
    sandbox.add_program("pip3", f'exec "{sys.executable}" -m pip "$@"')
    assert environment_of(plugin, sandbox).ensure()
