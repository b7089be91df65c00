"""Installs and removes the system timer that runs what is due while no session is open."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import time
from typing import Protocol

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import remove_file, replace_file
from dreamhooks._core.paths import data_dir
from dreamhooks._core.stable_launcher import install_stable_launcher, timer_removal_path

MINUTES = 15

_PATIENCE_SECONDS = 30


class Scheduler(Protocol):
    name: str
    entry: str  # for people

    def is_usable(self) -> bool: ...

    def is_installed(self) -> bool: ...

    def install(self, command: list[str], environment: dict[str, str]) -> None: ...

    def removal(self) -> str:
        """A shell script that removes the timer, because that must also work after the plugin is gone."""


class Systemd:
    name, entry = "systemd", "systemd user timer"

    def is_usable(self) -> bool:
        return _run(["systemctl", "--user", "show-environment"]).returncode == 0

    def is_installed(self) -> bool:
        return any(os.path.exists(f"{folder}/dreamhooks.timer") for folder in self._folders())

    def install(self, command: list[str], environment: dict[str, str]) -> None:
        # systemd refuses quotes in a program's path, though not in its arguments.
        start = " ".join(self._quoted(word).replace("$", "$$") for word in command)
        service = [
            "[Unit]\nDescription=Run the dreamhooks tasks that are due\n\n[Service]\nType=oneshot",
            f"ExecStart=/bin/sh {start}",
            *(f"Environment={self._quoted(f'{name}={value}')}" for name, value in environment.items()),
            "Nice=19\nIOSchedulingClass=idle\n",
        ]
        timer = [
            "[Unit]\nDescription=Look for dreamhooks tasks that are due\n",
            f"[Timer]\nOnCalendar=*:0/{MINUTES}\n\n[Install]\nWantedBy=timers.target\n",
        ]
        # The manager does not see an XDG_CONFIG_HOME that only the shell's profile sets.
        is_shared = b"XDG_CONFIG_HOME=" in _run(["systemctl", "--user", "show-environment"]).stdout
        folder = self._folders()[-1 if is_shared else 0]
        replace_file(f"{folder}/dreamhooks.service", "\n".join(service).encode(), mode=0o644)
        replace_file(f"{folder}/dreamhooks.timer", "\n".join(timer).encode(), mode=0o644)
        try:
            must_run(["systemctl", "--user", "daemon-reload"], "systemd did not read the timer")
            must_run(
                ["systemctl", "--user", "enable", "--now", "dreamhooks.timer"], "systemd refused the timer"
            )
        except DreamhooksError:
            _run(["/bin/sh", "-c", self.removal()])
            raise

    def removal(self) -> str:
        names = ("dreamhooks.timer", "dreamhooks.service", "timers.target.wants/dreamhooks.timer")
        files = [f"{folder}/{name}" for folder in self._folders() for name in names]
        return (
            "systemctl --user disable --now dreamhooks.timer 2>/dev/null\n"
            f"rm -f {shlex.join(files)} || exit\n"
            "systemctl --user daemon-reload 2>/dev/null || true\n"
        )

    def _folders(self) -> list[str]:
        homes = (os.path.expanduser("~/.config"), os.environ.get("XDG_CONFIG_HOME", ""))
        return [f"{home}/systemd/user" for home in dict.fromkeys(homes) if os.path.isabs(home)]

    def _quoted(self, word: str) -> str:
        return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


class Launchd:
    name, entry = "launchd", "launchd agent"
    _label = "dreamhooks.timer"

    def is_usable(self) -> bool:
        return sys.platform == "darwin" and shutil.which("launchctl") is not None

    def is_installed(self) -> bool:
        return os.path.exists(self._file())

    def install(self, command: list[str], environment: dict[str, str]) -> None:
        agent = {
            "Label": self._label,
            "ProgramArguments": command,
            "EnvironmentVariables": environment,
            "StartInterval": MINUTES * 60,
            "ProcessType": "Background",
            "Nice": 19,
            "LowPriorityIO": True,
        }
        replace_file(self._file(), plistlib.dumps(agent), mode=0o644)
        _run(["launchctl", "bootout", f"{self._domain()}/{self._label}"])  # fails unless it is loaded
        load = ["launchctl", "bootstrap", self._domain(), self._file()]
        if _run(load).returncode:
            time.sleep(1)  # bootout returns before the old agent is gone
            try:
                must_run(
                    load, "launchd refused the agent, as it does while nobody is logged in at the screen"
                )
            except DreamhooksError:
                os.unlink(self._file())
                raise

    def removal(self) -> str:
        # Unloading comes last, since it ends the agent that may be running this script.
        return (
            f"rm -f {shlex.quote(self._file())} || exit\n"
            f"launchctl bootout {self._domain()}/{self._label} 2>/dev/null || true\n"
        )

    def _file(self) -> str:
        return os.path.expanduser(f"~/Library/LaunchAgents/{self._label}.plist")

    def _domain(self) -> str:
        return f"gui/{os.getuid()}"


class Cron:
    name, entry = "cron", "crontab line"
    _mark = "# dreamhooks timer"

    def is_usable(self) -> bool:
        return shutil.which("crontab") is not None

    def is_installed(self) -> bool:
        return any(map(self._is_ours, _run(["crontab", "-l"]).stdout.split(b"\n")))

    def install(self, command: list[str], environment: dict[str, str]) -> None:
        listed = _run(["crontab", "-l"])
        if listed.returncode and not any(why in listed.stderr for why in (b"no crontab", b"No such file")):
            raise _failure("Your crontab cannot be read, so it was left alone", listed)
        # In a file, because cron takes at most 1,000 bytes and a line of variables would reach other entries.
        variables = os.path.join(data_dir(), "timer", "environment.sh")
        exports = (f"export {name}={shlex.quote(value)}\n" for name, value in environment.items())
        replace_file(variables, "".join(exports).encode())
        script = '. "$0" && exec nice -n 19 "$@" >/dev/null 2>&1'  # cron would mail any output
        words = " ".join(map(self._quoted, (script, variables, *command)))
        ours = f"*/{MINUTES} * * * * /bin/sh -c {words} {self._mark}".encode()
        lines = listed.stdout.removesuffix(b"\n").split(b"\n") if listed.stdout else []
        table = b"\n".join([*(line for line in lines if not self._is_ours(line)), ours, b""])
        must_run(["crontab", "-"], "cron refused the new line", table)

    def removal(self) -> str:
        return (
            "export LC_ALL=C\n"
            "table=$(crontab -l && echo .) || exit\n"
            f"printf %s \"${{table%.}}\" | sed '/^[^#].*{self._mark}$/d' | crontab -\n"
        )

    def _is_ours(self, line: bytes) -> bool:
        return line.endswith(self._mark.encode()) and not line.startswith(b"#")

    def _quoted(self, word: str) -> str:
        """The word, quoted for a crontab.

        Cron reads a bare % as a line break, and some crons read two backslashes as one.
        """
        if shlex.quote(word) == word and "%" not in word:
            return word
        spellings = {"'": "'\\''", "%": "'\\%'", "\\": "\\''"}
        return "'" + "".join(spellings.get(character, character) for character in word) + "'"


def must_run(command: list[str], problem: str, stdin: bytes = b"") -> None:
    if (done := _run(command, stdin)).returncode:
        raise _failure(problem, done)


def _run(command: list[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    untranslated = os.environ | {"LC_ALL": "C"}
    try:
        return subprocess.run(
            command, input=stdin, capture_output=True, env=untranslated, timeout=_PATIENCE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, b"", str(error).encode("utf-8", "replace"))


def _failure(problem: str, done: subprocess.CompletedProcess[bytes]) -> DreamhooksError:
    said = " ".join(done.stderr.decode("utf-8", "replace").split())[:300].rstrip(".")
    return DreamhooksError(
        f"{problem}: {said or f'exit code {done.returncode}'}.",
        "Mend that and try again. Sessions start what is due without a timer too.",
    )


_SCHEDULERS: tuple[Scheduler, ...] = (Launchd(), Systemd(), Cron())
_ARGUMENTS = ("run", "--due", "--everywhere")
_PROTECTED_FOLDERS = (
    "macOS may keep it out of Documents, Desktop, Downloads, iCloud Drive and other volumes."
    " It then skips a project there, whose sessions still start what is due."
)
# Only places are carried over, never a key.
_FOLDERS = (
    "DREAMHOOKS_HOME",
    "DREAMHOOKS_ENVIRONMENT",
    "CLAUDE_CONFIG_DIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
)


def install_timer() -> str:
    scheduler = next((each for each in _SCHEDULERS if sys.platform != "win32" and each.is_usable()), None)
    if scheduler is None:
        raise DreamhooksError(
            "No timer can be installed: there is no systemd user manager, launchd or crontab here.",
            f"Sessions still start what is due. Any scheduler can run `dreamhooks {' '.join(_ARGUMENTS)}`.",
        )
    command, environment = [install_stable_launcher(), *_ARGUMENTS], _environment()
    for value in (*command, *environment.values()):
        if any(character < " " or "\ud800" <= character <= "\udfff" for character in value):
            raise DreamhooksError(
                f"A timer cannot name {value!r}, which has a control character or is not UTF-8.",
                "Rename that folder.",
            )
    removal = timer_removal_path()
    replace_file(removal, f"rm -f {shlex.quote(removal)}\n{scheduler.removal()}".encode())
    scheduler.install(command, environment)
    for other in _SCHEDULERS:
        if other is not scheduler and other.is_installed():
            _remove(other)
    done = f"A {scheduler.entry} now runs what is due in all your projects, every {MINUTES} minutes."
    return f"{done} {_PROTECTED_FOLDERS}" if scheduler.name == "launchd" else done


def uninstall_timer() -> str:
    installed = [scheduler for scheduler in _SCHEDULERS if scheduler.is_installed()]
    for scheduler in installed:
        _remove(scheduler)
    remove_file(timer_removal_path())
    if not installed:
        return "No timer is installed."
    return (
        f"Removed the {' and the '.join(each.entry for each in installed)}. Sessions still start what is due."
    )


def installed_timer() -> str:
    """The scheduler that has our timer: systemd, launchd, cron or ""."""
    return next((scheduler.name for scheduler in _SCHEDULERS if scheduler.is_installed()), "")


def _remove(scheduler: Scheduler) -> None:
    must_run(["/bin/sh", "-c", scheduler.removal()], f"The {scheduler.entry} was not removed")


def _environment() -> dict[str, str]:
    # A relative entry would run a program from whichever project is being visited.
    programs = dict.fromkeys(folder for folder in os.get_exec_path() if os.path.isabs(folder))
    folders = {name: os.environ[name] for name in _FOLDERS if os.environ.get(name, "").strip()}
    absolute = {name: os.path.abspath(os.path.expanduser(path)) for name, path in folders.items()}
    return {"PATH": os.pathsep.join(programs), **absolute}
