"""The settings, each in a form of its own that is checked as it is typed."""

import json
import os
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from cronsim import CronSim
from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError, spell
from dreamhooks._core.paths import settings_file
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.setting_check import find_setting, normal_key
from dreamhooks._core.setting_list import SETTINGS, TASK_SETTINGS, Setting
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._core.settings_file import (
    entries,
    names_project,
    parse_settings,
    project_tables,
    read_settings,
)
from dreamhooks._dreamer.schedule import next_instant, schedule_problems, timings
from dreamhooks._models.choice import backend_names
from dreamhooks._recall.brief.draft import refresh_brief
from dreamhooks._setup.configuring import change_setting, typed_value
from dreamhooks._store.next_run import has_consent
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.task import find_task
from dreamhooks._ui.page import go_to, label_of, project, render, tell
from dreamhooks._ui.wording import when

pages = Blueprint("settings", __name__)

_GROUPS = {
    "Consent and budget": ("consent", "budget", "review_everything", "batches", "dream"),
    "Models": ("backend", "model", "fallback_models", "api_key_file", "api_url", "route", "local"),
    "Brief and recall": (),  # and whatever is not named here
    "Sources": ("transcripts", "record", "consolidate"),
}
_OTHERS = "Brief and recall"
OwnValues = defaultdict[str, dict[str, tuple[Project, Settings]]]


class Field(NamedTuple):
    key: str
    setting: Setting
    value: str  # as it is typed
    choices: tuple[str, ...]
    is_set: bool  # in the scope that the page shows, and not inherited
    note: str
    overrides: list[tuple[str, str]]  # the projects that have their own value, with it


@pages.get("/settings")
def listing(refused: str = "", refusal: str = "") -> str:
    settings, scoped, own = load_settings(project()), _scoped(), _own_values()
    groups: dict[str, list[Field]] = {name: [] for name in _GROUPS}
    for key, setting in SETTINGS.items():
        if setting.per_project or not _scope():
            name = next((name for name, keys in _GROUPS.items() if key.split(".")[0] in keys), _OTHERS)
            groups[name].append(_field(key, scoped, own))
    with open_store(project()) as db:
        tasks = [
            (timing, [_field(f"tasks.{timing.task.name}.{name}", scoped, own) for name in TASK_SETTINGS])
            for timing in timings(db, settings, now())
        ]
    return render(
        "settings.html",
        groups=groups,
        tasks=tasks,
        now=now(),
        scope="project" if _scope() else None,
        has_consent=has_consent(settings),
        problems=list((settings.problems | schedule_problems(settings)).values()),
        file=settings_file(),
        refused=refused,
        refusal=refusal,
    )


@pages.post("/settings")
def save() -> ResponseReturnValue:
    key, typed = normal_key(request.form["key"]), None if "reset" in request.form else request.form["value"]
    try:
        if (current := _written(key, _scoped())) != request.form["seen"]:
            raise DreamhooksError(
                f"It became {current or 'empty'} after the page was loaded, so nothing was saved.",
                "Save again to replace that.",
            )
        change_setting(key, typed, _scope())
    except DreamhooksError as error:
        return listing(key, str(error)), 409
    refresh_brief(project())
    field = _field(key, _scoped(), _own_values())
    reach = "" if not _scope() else f" in {label_of(project())}" if field.is_set else ", as for all projects"
    others = "".join(f" {name} still has its own: {in_words(value)}." for name, value in field.overrides)
    tell(f"`{key}` is {in_words(field.value)}{reach}.{others}")
    return go_to(".listing", scope=request.args.get("scope"), saved=key)


@pages.post("/settings/check")
def check() -> dict[str, object]:
    key = normal_key(request.form["key"])
    try:
        value = typed_value(key, request.form["value"], for_project=_scope() is not None)
    except DreamhooksError as error:
        return {"valid": False, "note": spell(str(error))}
    return {"valid": True, "note": _schedule_in_words(value) if key.endswith(".schedule") else ""}


def _scope() -> Project | None:
    return project() if request.args.get("scope") == "project" else None


def _scoped() -> Settings:
    """The settings that the page edits: this project's, or those of a project with no table of its own."""
    return Settings(*read_settings(settings_file(), _scope() or Project("")))


def _own_values() -> OwnValues:
    """For each key, the projects whose own table sets it, each with its settings."""
    own: OwnValues = defaultdict(dict)
    with suppress(DreamhooksError):  # the page shows what is wrong with the file
        for folder, table in project_tables(parse_settings(settings_file())):
            if names_project(folder, owner := find_project(os.path.expanduser(folder))):
                settings = Settings(*read_settings(settings_file(), owner))
                for key, _, _ in entries(table):
                    own[key][owner.key] = (owner, settings)
    return own


@pages.app_template_filter()
def in_words(value: str) -> str:
    return {"true": "On", "false": "Off", "": "empty"}.get(value, value)


def _field(key: str, scoped: Settings, own: OwnValues) -> Field:
    setting, value = find_setting(key), _written(key, scoped)
    choices = ("true", "false") if isinstance(setting.default, bool) else setting.choices
    choices = tuple(dict.fromkeys((*backend_names(), value))) if key == "backend" else choices
    is_cron = key.endswith(".schedule") and key not in schedule_problems(scoped)
    note = _schedule_in_words(value) if is_cron else ""
    if _scope():
        return Field(key, setting, value, choices, project().key in own[key], note, [])
    theirs = [(label_of(owner), _written(key, settings)) for owner, settings in own[key].values()]
    overrides = [(name, other) for name, other in theirs if other != value]
    return Field(key, setting, value, choices, key in scoped.chosen, note, overrides)


def _written(key: str, settings: Settings) -> str:
    value: Any = settings.chosen.get(key, find_setting(key).default)
    if key == "consent" and key not in settings.chosen:
        value = has_consent(settings)  # the plugin's option can give it too
    if key.endswith(".schedule"):
        return find_task(key.split(".")[1]).schedule_in(settings)
    if isinstance(value, list) and not any("," in item or item.startswith("[") for item in value):
        value = ", ".join(value)
    return value if isinstance(value, str) and value.isprintable() else json.dumps(value, ensure_ascii=False)


def _schedule_in_words(expression: str) -> str:
    if not expression.strip():
        return "Off."
    first = next_instant(expression, now())
    upcoming = f"{when(first)}, then {when(next_instant(expression, first))}"
    return f"{CronSim(expression, datetime.fromtimestamp(now())).explain()}.\nNext: {upcoming}."
