"""Installs and removes the system timer that runs what is due while no session is open."""

import os
import shlex
import sys

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._files import remove_file, replace_file
from dreamhooks.core._stable_launcher import install_stable_launcher, timer_removal_path
from dreamhooks.services._schedulers import MINUTES, Cron, Launchd, Scheduler, Systemd, must_run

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
    """One of systemd, launchd and cron, or empty."""
    return next((scheduler.name for scheduler in _SCHEDULERS if scheduler.is_installed()), "")


def _remove(scheduler: Scheduler) -> None:
    must_run(["/bin/sh", "-c", scheduler.removal()], f"The {scheduler.entry} was not removed")


def _environment() -> dict[str, str]:
    # A relative entry would run a program from whichever project is being visited.
    programs = dict.fromkeys(folder for folder in os.get_exec_path() if os.path.isabs(folder))
    folders = {name: os.environ[name] for name in _FOLDERS if os.environ.get(name, "").strip()}
    absolute = {name: os.path.abspath(os.path.expanduser(path)) for name, path in folders.items()}
    return {"PATH": os.pathsep.join(programs), **absolute}
