import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.stable_launcher import stable_launcher_path
from dreamhooks._setup.timers import install_timer, installed_timer, uninstall_timer

AWKWARD = 'it\'s "100%" $HOME \\\\ \\% 記憶'
ARGUMENTS = ["run", "--due", "--everywhere"]
OWN_LINES = b"MAILTO=me\n# caf\xe9\n\n0 1 * * * backup --date +\\%F\n\n"
CRONTAB = """
if [ "$1" = - ]; then cat >"$HOME/table.new" && mv "$HOME/table.new" "$HOME/table"
elif [ -f "$HOME/table" ]; then cat "$HOME/table"
else echo "no crontab for test" >&2; exit 1; fi"""


@pytest.fixture(autouse=True)
def launcher(sandbox, monkeypatch):
    """A plugin that reports how it was started, on a machine with only cron."""
    sandbox.add_program("systemctl", "exit 1")
    sandbox.add_program("launchctl", 'echo "$@" >>"$HOME/calls"')
    sandbox.add_program("crontab", CRONTAB)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("DREAMHOOKS_HOME", str(sandbox.home / AWKWARD))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "must-not-be-carried")
    report = 'printf "%s\\n" "$*" "$DREAMHOOKS_HOME" "$PATH" >"$HOME/started"'
    path = sandbox.add_program("plugin", report)
    monkeypatch.setenv("DREAMHOOKS_LAUNCHER", str(path))
    return path


def provide(name, sandbox, monkeypatch):
    if name == "systemd":
        sandbox.add_program("systemctl", 'echo "$@" >>"$HOME/calls"')
    elif name == "launchd":
        monkeypatch.setattr(sys, "platform", "darwin")
        monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)  # macOS's number, which Linux refuses


def run_as_cron(line, home):
    """Debian's cron ends the command at a bare %, and drops a backslash before % or another backslash."""
    command = re.match(r"(?:\\.|[^%])*", line.split(" ", 5)[5])[0]
    command = re.sub(r"\\(.)", lambda match: match[1] if match[1] in "%\\" else match[0], command)
    subprocess.run(["/bin/sh", "-c", command], env={"HOME": str(home), "PATH": os.defpath}, check=True)


@pytest.mark.parametrize("name", ["systemd", "launchd", "cron"])
def test_install_and_uninstall_can_be_repeated_and_carry_no_key(name, sandbox, monkeypatch):
    provide(name, sandbox, monkeypatch)
    assert installed_timer() == ""
    assert install_timer() == install_timer()
    assert installed_timer() == name
    assert not any(b"must-not" in path.read_bytes() for path in sandbox.home.rglob("*") if path.is_file())
    assert uninstall_timer().startswith("Removed")
    assert installed_timer() == ""
    assert uninstall_timer() == "No timer is installed."


@pytest.mark.parametrize("name", ["systemd", "launchd", "cron"])
def test_the_timer_removes_itself_once_the_plugin_is_gone(name, sandbox, monkeypatch, launcher):
    provide(name, sandbox, monkeypatch)
    install_timer()
    subprocess.run([stable_launcher_path(), *ARGUMENTS], check=True)
    assert installed_timer() == name
    launcher.unlink()
    subprocess.run([stable_launcher_path(), *ARGUMENTS], check=True)
    assert installed_timer() == ""


def test_cron_runs_the_launcher_and_other_lines_stay(sandbox, monkeypatch):
    long_path = os.environ["PATH"] + "".join(f":/opt/tool-{number}/bin" for number in range(100))
    monkeypatch.setenv("PATH", f"{long_path}:node_modules/.bin")
    table = sandbox.home / "table"
    table.write_bytes(OWN_LINES)
    install_timer()
    install_timer()
    (line,) = table.read_bytes().removeprefix(OWN_LINES).decode().splitlines()
    assert line.startswith("*/15 * * * * ") and len(line.encode()) < 1_000
    run_as_cron(line, sandbox.home)
    arguments, home, path = (sandbox.home / "started").read_text().splitlines()
    assert (arguments.split(), home) == (ARGUMENTS, os.environ["DREAMHOOKS_HOME"])
    assert set(path.split(":")) == {folder for folder in long_path.split(":") if folder.startswith("/")}
    uninstall_timer()
    assert table.read_bytes() == OWN_LINES


def test_a_crontab_that_cannot_be_read_is_not_overwritten(sandbox):
    sandbox.add_program("crontab", '[ "$1" = -l ] || touch "$HOME/table"; echo "I/O error" >&2; exit 1')
    with pytest.raises(DreamhooksError, match="left alone: I/O error"):
        install_timer()
    assert not (sandbox.home / "table").exists()


def test_systemd_takes_over_from_cron(sandbox, monkeypatch):
    install_timer()
    provide("systemd", sandbox, monkeypatch)
    install_timer()
    assert (sandbox.home / "table").read_bytes() == b""
    assert "--user enable --now dreamhooks.timer" in (sandbox.home / "calls").read_text()
    service = (sandbox.home / ".config/systemd/user/dreamhooks.service").read_text()
    start = re.search("ExecStart=(.*)", service)[1].replace("%%", "%").replace("$$", "$")
    assert shlex.split(start) == ["/bin/sh", stable_launcher_path(), *ARGUMENTS]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="Needs systemd-analyze.")
def test_systemd_accepts_the_units(sandbox, monkeypatch):
    provide("systemd", sandbox, monkeypatch)
    install_timer()
    units = (sandbox.home / ".config/systemd/user").iterdir()
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", *units], capture_output=True, text=True)
    assert done.returncode == 0 and "dreamhooks" not in done.stderr, done.stderr


def test_a_refused_timer_is_reported_and_not_left_behind(sandbox):
    sandbox.add_program("systemctl", '[ "$2" != enable ] || { echo "Unit is masked." >&2; exit 1; }')
    with pytest.raises(DreamhooksError, match="Unit is masked"):
        install_timer()
    assert installed_timer() == ""


def test_launchd_gets_the_command_and_the_folders(sandbox, monkeypatch):
    provide("launchd", sandbox, monkeypatch)
    install_timer()
    (file,) = (sandbox.home / "Library/LaunchAgents").iterdir()
    agent = plistlib.loads(file.read_bytes())
    assert agent["ProgramArguments"] == [stable_launcher_path(), *ARGUMENTS]
    assert agent["EnvironmentVariables"]["DREAMHOOKS_HOME"] == os.environ["DREAMHOOKS_HOME"]
    assert (sandbox.home / "calls").read_text().endswith(f"bootstrap gui/{os.getuid()} {file}\n")


def test_a_line_break_in_a_folder_is_refused(sandbox, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/two\nlines")
    with pytest.raises(DreamhooksError, match="control character"):
        install_timer()
    assert installed_timer() == ""


def test_without_a_scheduler_the_command_is_named(sandbox, monkeypatch):
    monkeypatch.setenv("PATH", str(sandbox.tmp))
    with pytest.raises(DreamhooksError, match="run --due --everywhere"):
        install_timer()
