"""Whether dreamhooks is off in a repository, and when it was. Hooks only ask `Project.is_off`.

These records stand outside the project's private folder, so they outlast a lost or erased store.
"""

import math
import os

from dreamhooks._core.client_settings import client_settings_files, read_client_file
from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, remove_file, replace_file
from dreamhooks._core.git import run_git
from dreamhooks._core.paths import data_dir, is_within
from dreamhooks._core.project import Project, find_project


class SwitchedOff(DreamhooksError):
    pass


def why_off(project: Project) -> str:
    """A sentence and its remedy, or "" while it is on."""
    try:
        require_on(project)
    except DreamhooksError as error:
        return str(error)
    return ""


def require_on(project: Project) -> None:
    """Raises SwitchedOff unless dreamhooks is on, and also when the switch cannot be read."""
    try:
        follow_move(project)
        os.stat(project.off_marker)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise SwitchedOff(
            f"Whether dreamhooks is off here cannot be read from {error.filename}: {error.strerror}.",
            "Nothing runs until that is mended.",
        ) from error
    else:
        raise SwitchedOff("dreamhooks is off in this repository.", "`dreamhooks on` switches it on.")
    if path := disabling_file(project.root):
        raise SwitchedOff(
            f"dreamhooks is off here, because {path} disables the plugin.",
            "`claude plugin enable dreamhooks` switches it on.",
        )


def disabling_file(folder: str) -> str:
    """The client's settings file that disables the plugin for sessions launched in `folder`, or ""."""
    disabled_by: dict[str, str] = {}
    for path in client_settings_files(folder):
        for name, is_enabled in _plugin_switches(path).items():
            if name.partition("@")[0] == "dreamhooks":
                disabled_by[name] = "" if is_enabled is True or isinstance(is_enabled, list) else path
    return next(iter(disabled_by.values()), "") if all(disabled_by.values()) else ""


def _plugin_switches(path: str) -> dict[str, object]:
    try:
        switches = read_client_file(path).get("enabledPlugins")
    except DreamhooksError as error:
        if (text := read_small(path)) and "dreamhooks" not in text.replace("\0", ""):
            return {}
        raise SwitchedOff(error.problem, "It may disable dreamhooks, so mend it first.") from error
    return switches if isinstance(switches, dict) else {}


def switch_off(project: Project) -> None:
    if not project.is_off:
        _write_periods(project, [*_read_periods(_periods_file(project))[1], (now(), math.inf)])
        replace_file(project.off_marker, os.fsencode(f"{first_commit(project)}\n{project.identity}"))


def switch_on(project: Project) -> None:
    periods = _read_periods(_periods_file(project))[1]
    _write_periods(project, [(start, now() if end == math.inf else end) for start, end in periods])
    remove_file(project.off_marker)


def follow_move(project: Project) -> None:
    """Keeps a repository off when its folder moves. Its first commit identifies it."""
    for marker in _marker_files(".off"):
        commit, _, identity = read_small(marker).partition("\n")
        if commit and not os.path.exists(identity) and commit == first_commit(project):
            earlier = _read_periods(marker.removesuffix(".off") + ".periods")[1]
            _write_periods(project, [*_read_periods(_periods_file(project))[1], *earlier])
            replace_file(project.off_marker, os.fsencode(f"{commit}\n{project.identity}"))
            remove_file(marker)


def off_repositories() -> list[tuple[str, str, str]]:
    """The name of each marker, with its repository's folder, where known, and first commit."""
    stems = (marker.removesuffix(".off") for marker in sorted(_marker_files(".off")))
    return [
        (
            os.path.basename(stem),
            _read_periods(f"{stem}.periods")[0],
            read_small(f"{stem}.off").partition("\n")[0],
        )
        for stem in stems
    ]


def off_periods(folder: str) -> list[tuple[float, float]]:
    """When the project of that folder was off. The folder may be gone."""
    if not (os.path.isabs(folder) and "\0" not in folder):
        return []
    if os.path.isdir(folder):
        return _read_periods(_periods_file(find_project(folder)))[1]
    records = map(_read_periods, _marker_files(".periods"))
    return [period for root, periods in records if is_within(folder, root) for period in periods]


def _periods_file(project: Project) -> str:
    return project.off_marker.removesuffix(".off") + ".periods"


def _marker_files(suffix: str) -> list[str]:
    folder = os.path.join(data_dir(), "off")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if name.endswith(suffix)]


def _read_periods(path: str) -> tuple[str, list[tuple[float, float]]]:
    """The project's folder and its periods. One that has not ended runs to infinity."""
    if not os.path.lexists(path):
        return "", []
    times, _, root = read_small(path, 10**7).partition("\n")
    try:
        periods = [(float(start), float(end)) for start, end in (each.split() for each in times.split(","))]
    except ValueError as error:
        raise DreamhooksError(
            f"{path} says when dreamhooks was off, and cannot be read.",
            "Restore it, or delete it to let those sessions be mined.",
        ) from error
    return root, periods


def _write_periods(project: Project, periods: list[tuple[float, float]]) -> None:
    if periods:
        times = ",".join(f"{start} {end}" for start, end in periods)
        replace_file(_periods_file(project), os.fsencode(f"{times}\n{project.main_root}"))


def first_commit(project: Project) -> str:
    """The hash that stays the same when a repository is moved or cloned, if there is one."""
    roots = run_git(project.root, "rev-list", "--max-parents=0", "HEAD", "--") if project.git_dir else ""
    return min((roots or "").split(), default="")
