"""scripts/dreamhooks: finding Python, routing, and never getting in the way."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.plugin import context_of, copy_plugin, declared_hooks, report_entry_points, run_hook

PYTHON = os.path.realpath(sys._base_executable)
SHELLS = [path for name in ("sh", "bash") if (path := shutil.which(name))]
COMMAND = {"command_name": "dreamhooks:dream", "command_args": "status"}


@pytest.fixture
def plugin(tmp_path):
    return report_entry_points(copy_plugin(tmp_path.resolve() / """Zoë's "插件" $(x)"""))


@pytest.fixture
def launcher(plugin):
    return plugin / "scripts" / "dreamhooks"


@pytest.fixture
def bare_path(sandbox, monkeypatch):
    """A PATH with no Python and no uv."""
    for name in ("dirname", "mkdir", "mv", "readlink", "rm"):
        (sandbox.bin / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(sandbox.bin))


def run(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", input="", **options)


def report(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def add_python(sandbox, name):
    """A version manager's shim, which counts its uses."""
    uses = sandbox.root / "uses"
    sandbox.add_program(name, f'echo >> {shlex.quote(str(uses))}; exec {shlex.quote(PYTHON)} "$@"')
    return uses


@pytest.mark.parametrize("shell", SHELLS)
def test_each_hook_gets_its_event_and_input(plugin, launcher, shell, monkeypatch, sandbox):
    (sandbox.cache / "guarded").mkdir(parents=True)
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("LC_ALL", "C")
    for event in declared_hooks().keys() - {"UserPromptExpansion"}:
        seen = report(run_hook(event, "記憶 🙂", plugin=plugin, shell=shell))
        assert (seen["event"], seen["stdin"], seen["isolated"]) == (event, "記憶 🙂", True)
        assert seen["environment"]["DREAMHOOKS_LAUNCHER"] == str(launcher)


def test_a_slash_command_prints_only_its_answer(plugin):
    seen = json.loads(context_of(run_hook("UserPromptExpansion", COMMAND, plugin=plugin)))
    assert (seen["arguments"], seen["note"]) == ("status", "")
    assert seen["environment"]["DREAMHOOKS_COMMAND"] == "/dream"


@pytest.mark.parametrize("stdin", ["", "{", "[]"])
def test_a_malformed_slash_command_runs_nothing(plugin, stdin):
    done = run_hook("UserPromptExpansion", stdin, plugin=plugin)
    assert (done.returncode, done.stdout) == (0, "")


def test_hooks_and_mcp_need_no_environment(plugin, launcher, sandbox, monkeypatch):
    monkeypatch.delenv("DREAMHOOKS_ENVIRONMENT")
    assert report(run(launcher, "mcp"))["part"] == "dreamhooks._mcp.server"
    assert report(run(launcher, "hook", "Stop"))["part"] == "dreamhooks._hooks.dispatch"
    assert os.listdir(sandbox.cache) == ["python"]


def test_the_mcp_server_starts_with_no_shell_on_the_path(plugin, sandbox, bare_path):
    add_python(sandbox, "python3")
    server = json.loads((plugin / "plugin.json").read_text())["mcpServers"]["memory"]
    command = server["command"].replace("${CLAUDE_PLUGIN_ROOT}", str(plugin))
    assert report(run(command, *server["args"]))["part"] == "dreamhooks._mcp.server"


def test_a_command_gets_its_arguments_and_how_to_spell_itself(launcher):
    seen = report(run(launcher, "search", "it's", "", "-c"))
    assert seen["argv"] == [str(launcher), "search", "it's", "", "-c"]
    assert shlex.split(seen["environment"]["DREAMHOOKS_COMMAND"]) == [str(launcher)]


def test_it_runs_through_links_and_relative_paths(plugin, launcher, sandbox):
    (sandbox.root / "link").symlink_to(launcher)
    (sandbox.bin / "dreamhooks").symlink_to("../link")
    for done in (run("dreamhooks"), run("/bin/sh", "dreamhooks", cwd=plugin / "scripts")):
        variables = report(done)["environment"]
        assert variables["DREAMHOOKS_LAUNCHER"] == str(launcher)
        assert variables["DREAMHOOKS_COMMAND"] == "dreamhooks"


def test_the_module_routes_like_the_launcher(plugin, launcher):
    for word, part in [("hook", "_hooks.dispatch"), ("mcp", "_mcp.server"), ("status", "_cli.app")]:
        seen = report(run(sys.executable, "-m", "dreamhooks", word, cwd=plugin))
        assert seen["part"] == f"dreamhooks.{part}"
        assert seen["environment"]["DREAMHOOKS_LAUNCHER"] == str(launcher)


def test_nothing_runs_from_the_users_project(plugin, launcher, repo, monkeypatch):
    for name in ("json.py", "sqlite3.py", "dreamhooks.py"):
        (repo / name).write_text("open('ran', 'w')")
    (repo / "python3").write_text("#!/bin/sh\n: > ran\n")
    (repo / "python3").chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", str(repo))
    monkeypatch.setenv("PATH", f".::{os.environ['PATH']}")
    for done in (run_hook("Stop", {}, plugin=plugin), run(launcher, "status")):
        assert not {"", str(repo)} & set(report(done)["path"])
    assert not (repo / "ran").exists()


def test_a_store_stub_is_passed_over(plugin, sandbox, bare_path):
    sandbox.add_program("python3", "exit 49")
    add_python(sandbox, "python")
    assert report(run_hook("SessionStart", {}, plugin=plugin))["python"] == PYTHON


def test_later_hooks_need_no_shim_or_other_program(plugin, sandbox, bare_path, monkeypatch):
    uses = add_python(sandbox, "python3.12")
    run_hook("Stop", {}, plugin=plugin)
    monkeypatch.setenv("PATH", "/nowhere")
    for event in ("SessionStart", "UserPromptSubmit"):
        done = run_hook(event, {}, plugin=plugin)
        assert (report(done)["python"], done.stderr) == (PYTHON, "")
    assert uses.read_text() == "\n"


def test_uv_supplies_a_python_and_only_a_command_downloads_one(plugin, launcher, sandbox, bare_path):
    installed = shlex.quote(str(sandbox.root / "installed"))
    script = f'case $2 in install) : > {installed} ;; *) [ -e {installed} ] && echo "{PYTHON}" ;; esac'
    sandbox.add_program("uv", script)
    assert "Python 3.11" in report(run_hook("SessionStart", {}, plugin=plugin))["systemMessage"]
    done = run(launcher, "status")
    assert report(done)["python"] == PYTHON
    assert "downloading Python" in done.stderr


@pytest.mark.parametrize("remembered", ["/gone/python3\n", "/\n", "", "\0\xff'\"("])
def test_a_vanished_python_is_replaced(plugin, sandbox, remembered):
    sandbox.cache.mkdir(parents=True)
    (sandbox.cache / "python").write_text(remembered)
    assert report(run_hook("UserPromptSubmit", "input", plugin=plugin))["stdin"] == "input"
    assert os.access((sandbox.cache / "python").read_text().strip(), os.X_OK)


def test_a_python_that_no_longer_starts_is_replaced_at_session_start(plugin, sandbox):
    sandbox.cache.mkdir(parents=True)
    (sandbox.cache / "python").write_text(f"{sandbox.add_program('broken', 'exit 127')}\n")
    for event in ("SessionStart", "UserPromptSubmit"):
        assert report(run_hook(event, "input", plugin=plugin))["stdin"] == "input"


def test_an_unusable_cache_only_costs_time(plugin, sandbox):
    sandbox.cache.parent.write_text("a file where the folder should be")
    done = run_hook("Stop", {}, plugin=plugin)
    assert (report(done)["event"], done.stderr) == ("Stop", "")


def test_a_missing_python_is_reported_once_and_not_sought_on_every_prompt(plugin, sandbox, bare_path):
    tries = sandbox.root / "tries"
    sandbox.add_program("python3", f"echo >> '{tries}'; exit 1")
    assert "Python 3.11" in report(run_hook("SessionStart", {}, plugin=plugin))["systemMessage"]
    for event in ("UserPromptSubmit", "Stop", "SessionEnd", "SessionStart"):
        done = run_hook(event, {}, plugin=plugin)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert tries.read_text() == "\n" * 2

    add_python(sandbox, "python3")
    for event in ("SessionStart", "Stop"):
        assert report(run_hook(event, {}, plugin=plugin))["event"] == event


def test_every_command_reports_a_missing_python(plugin, launcher, bare_path):
    run_hook("SessionStart", {}, plugin=plugin)
    assert "Python 3.11" in context_of(run_hook("UserPromptExpansion", COMMAND, plugin=plugin))
    done = run(launcher, "status")
    assert (done.returncode, "Python 3.11" in done.stderr) == (1, True)


def test_disabled_hooks_do_nothing(plugin, sandbox, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_DISABLE", "1")
    for event in declared_hooks():
        done = run_hook(event, COMMAND, plugin=plugin)
        assert (done.returncode, done.stdout) == (0, "")
    assert not sandbox.cache.exists()


@pytest.mark.parametrize("lost", [".", "dreamhooks", "dreamhooks/_hooks", "scripts/python.sh"])
def test_hooks_exit_0_when_the_plugin_is_deleted(plugin, lost):
    (shutil.rmtree if (plugin / lost).is_dir() else Path.unlink)(plugin / lost)
    assert {run_hook(event, COMMAND, plugin=plugin).returncode for event in declared_hooks()} == {0}


@pytest.mark.parametrize("source", ["def broken(:", "raise SystemExit(2)", "raise KeyboardInterrupt"])
def test_hooks_exit_0_when_the_package_is_broken(plugin, source):
    (plugin / "dreamhooks" / "_hooks" / "dispatch.py").write_text(source)
    done = run_hook("UserPromptSubmit", {}, plugin=plugin)
    assert (done.returncode, done.stdout) == (0, "")


def test_a_broken_package_is_reported_where_the_user_looks(plugin):
    for module in ("_hooks/dispatch.py", "_cli/slash.py"):
        (plugin / "dreamhooks" / module).write_text("def broken(:")
    assert "could not start" in report(run_hook("SessionStart", {}, plugin=plugin))["systemMessage"]
    assert "SyntaxError" in context_of(run_hook("UserPromptExpansion", COMMAND, plugin=plugin))


def test_a_hook_runs_cached_bytecode_only_while_its_source_is_unchanged(plugin):
    dispatch = plugin / "dreamhooks" / "_hooks" / "dispatch.py"

    def printed():
        return run_hook("Stop", {}, plugin=plugin).stdout.strip()

    for word in ("first", "changed"):
        dispatch.write_text(f"def main(event): print({word!r}, __spec__ is None)")
        assert [printed(), printed()] == [f"{word} False", f"{word} True"]  # imported, then run directly
