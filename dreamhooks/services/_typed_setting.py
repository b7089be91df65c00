"""Reads a setting's value as people type it."""

import re
import tomllib
from typing import Any

from dreamhooks.core._errors import UsageError
from dreamhooks.core._setting_check import checked_value, find_setting
from dreamhooks.core.secrets._redact import redact
from dreamhooks.models._choice import check_backend_name

_TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}
_SCHEDULE_WORDS = {
    "off": "",
    "never": "",
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}
_SCALES = {"k": 1_000, "m": 1_000_000}


def typed_value(key: str, typed: str, *, for_project: bool) -> Any:
    """Raises UsageError unless the setting can take it."""
    wanted = type(find_setting(key).default)
    if key == "api_key_file" and redact(typed) != typed:
        raise UsageError(
            "api_key_file takes the path of a file, not the key, so nothing was saved.",
            "Put the key in a file that only you can read, and name that.",
        )
    typed = re.sub(r"""^["'“‘]([^"'“”‘’]*)["'”’]$""", r"\1", typed.strip())
    if key.endswith(".schedule"):
        typed = _SCHEDULE_WORDS.get(typed.lower(), typed)
    value = checked_value(key, _parse(typed, wanted), for_project=for_project)
    if key == "backend":
        check_backend_name(value)
    if key.startswith("tasks."):
        from dreamhooks.dreamer._schedule import check_cron
        from dreamhooks.tasks._task import find_task

        find_task(key.split(".")[1])
        if key.endswith(".schedule"):
            check_cron(key, value)
    return value


def _parse(typed: str, wanted: type) -> Any:
    """What cannot be read as the wanted type is returned as it is, for the check to name."""
    try:
        if wanted is bool:
            return _TRUTH.get(typed.lower(), typed)
        if wanted in (int, float):
            return wanted(_plain_number(typed.removeprefix("$"), is_whole=wanted is int))
        if wanted is list and typed.startswith("["):
            return tomllib.loads(f"value = {typed}")["value"]
    except ValueError:
        return typed
    return [item.strip() for item in typed.split(",") if item.strip()] if wanted is list else typed


def _plain_number(typed: str, *, is_whole: bool) -> str:
    """Commas group whole numbers only: in an amount of dollars, 1,500 may mean one and a half."""
    if is_whole and (short := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([km])", typed.lower())):
        return str(round(float(short[1]) * _SCALES[short[2]]))
    return re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", typed) if is_whole else typed
