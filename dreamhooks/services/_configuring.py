"""Changes config.toml. Every other line, comments included, stays as it is."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tomlkit
from filelock import FileLock
from tomlkit.exceptions import TOMLKitError

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._files import make_private_dir, replace_file
from dreamhooks.core._paths import data_dir, settings_file
from dreamhooks.core._project import Project
from dreamhooks.core._settings_file import (
    MAX_SETTINGS_BYTES,
    Table,
    entries,
    names_project,
    parse_settings,
    project_tables,
)
from dreamhooks.core._text import SavedText, read_text
from dreamhooks.services._typed_setting import typed_value


def change_setting(key: str, typed: str | None, project: Project | None) -> None:
    """None removes the setting. With a project, only its own tables change."""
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
    """As the file was saved, or as UTF-8 if its encoding lacks a character."""
    raw = text.replace("\n", saved.newline)
    fits = raw.encode(saved.encoding, "replace").decode(saved.encoding) == raw
    return (saved if fits else SavedText("")).encode(raw)


def _add(table: Table, names: list[str], value: Any) -> None:
    for name in names[:-1]:
        if name not in table:
            table[name] = {}
        table = table[name]
    table[names[-1]] = value
