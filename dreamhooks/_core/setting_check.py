"""Finds a setting by its key, and checks a value for it."""

import os
import re
from collections.abc import Iterable
from typing import Any

from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.setting_list import SETTINGS, TASK_SETTINGS, Setting
from dreamhooks._core.settings import Settings

_LIMITING_GROUPS = ("transcripts", "backend", "local", "api_key_file", "api_url", "route", "budget")
_GUESSED_SWITCHES = ("enabled", "disabled", "off", "private", "ignore")
_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    list: 'a list of texts, like ["a", "b"]',
}


def normal_key(key: str) -> str:
    """The key as it is stored.

    Keys are read whatever their case, and with - or _ alike. Task names use -, all else _.
    """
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
    if key == "transcripts.exclude":
        value = _checked_folders(key, [value] if isinstance(value, str) and value.strip() else value)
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


def _checked_folders(key: str, value: Any) -> Any:
    """The folders, if each is absolute.

    A relative folder would mean another one wherever a run starts, and so exclude nothing.
    """
    for folder in value if isinstance(value, list) else ():
        if isinstance(folder, str) and not re.match(r"[/\\*]|\w:", expanded_folder(folder)):
            raise UsageError(f"{key} names {folder[:200]!r}.", "Write each folder's full path.")
    return value


def expanded_folder(folder: str) -> str:
    return os.path.expanduser(os.path.expandvars(folder.strip().replace("\0", "")))


def privacy_problem(settings: Settings) -> str:
    """The first faulty setting that may have been meant to limit what is read, sent or spent, or ""."""
    return next((problem for key, problem in settings.problems.items() if _may_be_a_limit(key)), "")


def require_readable_settings(settings: Settings) -> None:
    """Raises if a privacy setting cannot be read.

    Going on with the defaults could send or spend what the user did not allow.
    """
    if problem := privacy_problem(settings):
        raise DreamhooksError(problem, "Nothing runs until that is mended.")


def _may_be_a_limit(key: str) -> bool:
    """Whether a key may limit what is sent or spent.

    A misspelled key counts as the setting that it is most like, and failing that by its words.
    """
    import difflib

    key = next(iter(difflib.get_close_matches(key[:200], SETTINGS, n=1, cutoff=0.85)), key)
    if key in SETTINGS:  # a faulty consent is already read as a no
        return key.partition(".")[0] in _LIMITING_GROUPS or key == "record.retention_days"
    words = [word for part in key[-200:].split(".") for word in (part, *part.split("_"))]
    is_switch = "." not in key and key in _GUESSED_SWITCHES
    return (
        not key
        or is_switch
        or key.startswith("project")
        or any(difflib.get_close_matches(word, (*_LIMITING_GROUPS, "exclude"), cutoff=0.75) for word in words)
    )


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
