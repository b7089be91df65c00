"""Changes config.toml. Every other line, comments included, stays as it is."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tomlkit
from filelock import FileLock
from tomlkit.exceptions import TOMLKitError

from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.files import make_private_dir, replace_file
from dreamhooks._core.paths import data_dir, settings_file
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.setting_check import checked_value, find_setting
from dreamhooks._core.settings_file import (
    MAX_SETTINGS_BYTES,
    Table,
    entries,
    names_project,
    parse_settings,
    project_tables,
)
from dreamhooks._core.text_files import SavedText, read_text
from dreamhooks._models.choice import check_backend_name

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
    """Writes one setting. None removes the setting. With a project, only its own tables change."""
    value = None if typed is None else typed_value(key, typed, for_project=project is not None)
    with _editing() as document:
        tables = [document]
        if project:
            tables = [table for folder, table in project_tables(document) if names_project(folder, project)]
        places = [
            (holder, name) for table in tables for found, holder, name in entries(table) if found == key
        ]
        if value is None:
            for holder, name in places:
                del holder[name]
        elif places:
            holder, name = places[-1]
            holder[name] = value
        elif project and not tables:
            _add(document, ["projects", project.main_root, *key.split(".")], value)
        else:
            _add(tables[-1], key.split("."), value)


def projects_with_own(key: str) -> list[str]:
    """The folders whose own table outranks the general setting."""
    tables = project_tables(parse_settings(settings_file()))
    return [folder for folder, table in tables if any(found == key for found, _, _ in entries(table))]


@contextmanager
def _editing() -> Iterator[Table]:
    path = os.path.realpath(settings_file())
    make_private_dir(data_dir())
    with FileLock(os.path.join(data_dir(), "config.lock"), mode=0o600):
        parse_settings(path)  # it keeps to the limits, and names a fault better than tomlkit
        saved = read_text(path, MAX_SETTINGS_BYTES) or SavedText("")
        try:
            yield (document := tomlkit.parse(saved.text))
            text = tomlkit.dumps(document)
            tomllib.loads(text)
        except (TOMLKitError, tomllib.TOMLDecodeError, TypeError) as error:
            raise DreamhooksError(f"{path} cannot take that: {error}.", "Mend the file by hand.") from error
        replace_file(path, _encoded(text, saved))


def _encoded(text: str, saved: SavedText) -> bytes:
    """The text encoded as the file was saved, or as UTF-8 if that encoding lacks a character."""
    raw = text.replace("\n", saved.newline)
    fits = raw.encode(saved.encoding, "replace").decode(saved.encoding) == raw
    return (saved if fits else SavedText("")).encode(raw)


def _add(table: Table, names: list[str], value: Any) -> None:
    for name in names[:-1]:
        if name not in table:
            table[name] = {}
        table = table[name]
    table[names[-1]] = value


def typed_value(key: str, typed: str, *, for_project: bool) -> Any:
    """The typed text as the setting's value. Raises UsageError unless the setting can take it."""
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
        from dreamhooks._dreamer.schedule import check_cron
        from dreamhooks._tasks.task import find_task

        find_task(key.split(".")[1])
        if key.endswith(".schedule"):
            check_cron(key, value)
    return value


def _parse(typed: str, wanted: type) -> Any:
    """The typed text as the wanted type.

    What cannot be read as the wanted type is returned as it is, for the check to name.
    """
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
