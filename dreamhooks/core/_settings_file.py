"""Reads and validates config.toml."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from dreamhooks.core._errors import DreamhooksError, UsageError
from dreamhooks.core._project import Project, find_project
from dreamhooks.core._setting_list import SETTINGS, TASK_SETTINGS, Setting
from dreamhooks.core._text import read_text

MAX_SETTINGS_BYTES = 1_000_000
MAX_LINE_CHARS = 4_000  # tomllib's work grows with the square of a dotted key
_PASTED = {"\u00a0": "a no-break space", "“": "curly quotes", "‘": "curly quotes", "```": "a Markdown fence"}
_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    list: 'a list of texts, like ["a", "b"]',
}


def read_settings(path: str, project: Project) -> tuple[dict[str, Any], dict[str, str]]:
    """The valid choices for this project, and a message for each faulty one."""
    try:
        return _choices(_parse(path), path, project)
    except DreamhooksError as error:
        return {}, {"": str(error)}
    except (ValueError, RecursionError):
        return {}, {"": f"{path} holds a key or a value that cannot be read. Mend it, or move the file away."}


def _parse(path: str) -> dict[str, Any]:
    saved = read_text(path, MAX_SETTINGS_BYTES)
    lines = saved.text.split("\n") if saved else []
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_CHARS:
            raise DreamhooksError(
                f"Line {number} of {path} is over the limit of {MAX_LINE_CHARS:,} characters.", "Split it."
            )
    try:
        return tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = lines[int(at[1]) - 1] if at else ""
        cause = next((f" It holds {name}." for mark, name in _PASTED.items() if mark in line), "")
        raise DreamhooksError(
            f"{path} is not valid TOML: {error}.{cause}", "Mend that line, or move the file away."
        ) from error


def _choices(document: dict[str, Any], path: str, project: Project) -> tuple[dict[str, Any], dict[str, str]]:
    overrides = _overrides(document, project)
    chosen, problems = {}, {}
    for table in (document, *overrides):
        for key, value in _flatten(table):
            try:
                check_setting(key, value, for_project=table is not document)
                chosen[key] = value
            except UsageError as error:
                problems[key] = f"{path}: {error}"
    return chosen, problems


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
    if len(parts) == 3 and parts[0] == "tasks":
        if parts[2] in TASK_SETTINGS:
            return TASK_SETTINGS[parts[2]]
        known = [f"tasks.{parts[1]}.{name}" for name in TASK_SETTINGS]
    else:
        known = list(SETTINGS)
    raise UsageError(
        f"There is no setting {key}.", did_you_mean(key, known) or "`dreamhooks config` lists them."
    )


def check_setting(key: str, value: Any, *, for_project: bool = False) -> None:
    setting = find_setting(key)
    wanted = type(setting.default)
    fits = type(value) is wanted or (wanted is float and type(value) is int)
    if not fits or (wanted is list and not all(isinstance(item, str) for item in value)):
        raise UsageError(f"{key} is {value!r}.", f"It must be {_TYPE_NAMES[wanted]}.")
    if setting.within and not setting.within[0] <= value <= setting.within[1]:
        raise UsageError(f"{key} is {value!r}.", "It must be from {:,} to {:,}.".format(*setting.within))
    if setting.choices and value not in setting.choices:
        raise UsageError(f"{key} is {value!r}.", f"It must be {' or '.join(setting.choices)}.")
    if for_project and not setting.per_project:
        raise UsageError(f"{key} holds for all projects together.", "Set it outside [projects].")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    names = list(known)
    close = [name for name in names if name.endswith(f".{word}")] or difflib.get_close_matches(
        word, names, n=1
    )
    return f"Did you mean {close[0]}?" if close else ""


def _overrides(document: dict[str, Any], project: Project) -> list[dict[str, Any]]:
    """Takes the [projects."folder"] tables out of the document, and returns this project's."""
    name = next((key for key in document if key.lower() == "projects"), "")
    tables = document.get(name)
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        return []
    del document[name]
    folders = {os.path.expanduser(folder): table for folder, table in tables.items()}
    return [
        table
        for folder, table in folders.items()
        if os.path.isabs(folder)
        and os.path.isdir(folder)
        and find_project(folder).identity == project.identity
    ]


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield normal_key(prefix + name), value
