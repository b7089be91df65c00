"""Changes one value in config.toml. Every other line, comments included, stays as it is."""

import os
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import tomlkit
from filelock import FileLock
from tomlkit.exceptions import TOMLKitError

from dreamhooks.core._errors import DreamhooksError, UsageError
from dreamhooks.core._files import make_private_dir, replace_file
from dreamhooks.core._paths import data_dir, settings_file
from dreamhooks.core._project import Project
from dreamhooks.core._redact import redact
from dreamhooks.core._settings_file import MAX_SETTINGS_BYTES, check_setting, find_setting, normal_key
from dreamhooks.core._text import SavedText, read_text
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


def change_setting(key: str, typed: str | None, project: Project | None) -> None:
    """None removes the setting. With a project, only its own table changes."""
    value = None if typed is None else validated(key, typed, for_project=project is not None)
    path = os.path.realpath(settings_file())
    make_private_dir(data_dir())
    with FileLock(os.path.join(data_dir(), "config.lock"), mode=0o600):
        saved = read_text(path, MAX_SETTINGS_BYTES) or SavedText("")
        try:
            document = tomlkit.parse(saved.text)
            _put(_table(document, ["projects", project.main_root]) if project else document, key, value)
            text = tomlkit.dumps(document)
            tomllib.loads(text)
        except (TOMLKitError, tomllib.TOMLDecodeError, TypeError) as error:
            raise DreamhooksError(f"{path} cannot take that: {error}.", "Mend the file by hand.") from error
        replace_file(path, saved.encode(text.replace("\n", saved.newline)))


def projects_with_own(key: str) -> list[str]:
    """The folders whose own table outranks the general setting."""
    saved = read_text(settings_file(), MAX_SETTINGS_BYTES) or SavedText("")
    tables = tomllib.loads(saved.text).get("projects")
    return [
        folder
        for folder, table in (tables.items() if isinstance(tables, dict) else ())
        if isinstance(table, dict) and any(normal_key(full) == key for _, _, full in _leaves(table))
    ]


def validated(key: str, typed: str, *, for_project: bool) -> Any:
    wanted = type(find_setting(key).default)
    if key == "api_key_file" and redact(typed) != typed:
        raise UsageError(
            "api_key_file takes the path of a file, not the key, so nothing was saved.",
            "Put the key in a file that only you can read, and name that.",
        )
    typed = re.sub(r"""^["'“‘]([^"'“”‘’]*)["'”’]$""", r"\1", typed.strip())
    if key.endswith(".schedule"):
        typed = _SCHEDULE_WORDS.get(typed.lower(), typed)
    value = _parse(typed, wanted)
    check_setting(key, value, for_project=for_project)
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


def _put(table: Any, key: str, value: Any) -> None:
    places = [(holder, name) for holder, name, full in _leaves(table) if normal_key(full) == key]
    if value is None:
        for holder, name in places:
            del holder[name]
    elif places:
        holder, name = places[-1]
        holder[name] = value
    else:
        *parents, name = key.split(".")
        _table(table, parents)[name] = value


def _table(table: Any, names: list[str]) -> Any:
    for name in names:
        if name not in table:
            table[name] = {}
        table = table[name]
    return table


def _leaves(table: Any, prefix: str = "") -> Iterator[tuple[Any, str, str]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield table, name, prefix + name
