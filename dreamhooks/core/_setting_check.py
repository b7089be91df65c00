"""Finds a setting by its key, and checks a value for it."""

from collections.abc import Iterable
from typing import Any

from dreamhooks.core._errors import UsageError
from dreamhooks.core._setting_list import SETTINGS, TASK_SETTINGS, Setting

_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    list: 'a list of texts, like ["a", "b"]',
}


def normal_key(key: str) -> str:
    """Keys are read whatever their case, and with - or _ alike. Task names use -, all else _."""
    parts = key.strip().lower().replace("-", "_").split(".")
    if parts[0] == "tasks" and len(parts) > 1:
        parts[1] = parts[1].replace("_", "-")
    return ".".join(parts)


def find_setting(key: str) -> Setting:
    parts = key.split(".")
    if key in SETTINGS:
        return SETTINGS[key]
    if len(parts) == 3 and parts[0] == "tasks" and parts[2] in TASK_SETTINGS:
        return TASK_SETTINGS[parts[2]]
    raise UsageError(
        f"There is no setting {key[:80]}.", _suggestion(key) or "`dreamhooks config` lists them."
    )


def checked_value(key: str, value: Any, *, for_project: bool = False) -> Any:
    """The value as it is used. Raises UsageError."""
    setting = find_setting(key)
    wanted = type(setting.default)
    fits = type(value) is wanted or (wanted is float and type(value) is int)
    if not fits or (wanted is list and not all(isinstance(item, str) for item in value)):
        raise UsageError(f"{key} is {value!r}.", f"It must be {_TYPE_NAMES[wanted]}.")
    if setting.within and not setting.within[0] <= value <= setting.within[1]:
        raise UsageError(f"{key} is {value!r}.", "It must be from {:,} to {:,}.".format(*setting.within))
    if setting.choices and (value := value.strip().lower()) not in setting.choices:
        raise UsageError(f"{key} is {value!r}.", f"It must be {' or '.join(setting.choices)}.")
    if for_project and not setting.per_project:
        raise UsageError(f"{key} holds for all projects together.", "Set it outside [projects].")
    return value


def did_you_mean(word: str, known: Iterable[str]) -> str:
    return _asking(_closest(word, known))


def _asking(names: Iterable[str]) -> str:
    listed = " or ".join(names)
    return f"Did you mean {listed}?" if listed else ""


def _closest(word: str, known: Iterable[str]) -> list[str]:
    """The names that hold the word as one of their parts, or else the one that is spelled most like it."""
    import difflib  # every command loads this module, and few are mistyped

    names = list(known)
    return [name for name in names if f".{word}." in f".{name}."] or difflib.get_close_matches(
        word, names, n=1
    )


def _suggestion(key: str) -> str:
    """Which tasks exist is not known down here, so any word beside a task's setting is taken for one."""
    parts = key[:200].split(".")
    rest = [part for part in parts if part not in ("task", "tasks")]
    field = next((part for part in reversed(rest) if part in TASK_SETTINGS), "")
    task = next((part for part in rest if part != field), "TASK").replace("_", "-")
    is_group = any(name.startswith(f"{parts[0]}.") for name in SETTINGS)
    if rest == parts and (is_group or not field):
        return did_you_mean(".".join(parts), SETTINGS)
    return _asking(
        f"tasks.{task}.{name}" for name in _closest(field or parts[-1], TASK_SETTINGS) or TASK_SETTINGS
    )
