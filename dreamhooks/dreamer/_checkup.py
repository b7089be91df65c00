"""The checks behind `doctor`."""

import os
import platform
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing
from typing import Literal, NamedTuple

from dreamhooks.core._bug_log import bug_log_path
from dreamhooks.core._clock import DAY, rfc3339
from dreamhooks.core._errors import DreamhooksError, StoreDamaged
from dreamhooks.core._paths import client_dir, data_dir, settings_file
from dreamhooks.core._project import Project
from dreamhooks.core._settings import Settings, load_settings
from dreamhooks.dreamer._access import NO_MODEL, ModelAccess
from dreamhooks.dreamer._schedule import schedule_problems
from dreamhooks.store import _schema, _user
from dreamhooks.store._database import Migrations, open_database
from dreamhooks.store._location import store_path, user_store_path
from dreamhooks.store._salvage import replace_damaged

State = Literal["ok", "warn", "fail"]
Result = tuple[State, str]


class Finding(NamedTuple):
    state: State
    name: str
    detail: str


def check_everything(project: Project, repair: bool) -> list[Finding]:
    settings = load_settings(project)
    checks: dict[str, Callable[[], Result]] = {
        "python": _python,
        "settings": lambda: _settings(settings),
        "store": lambda: _store(store_path(project), _schema.MIGRATIONS, repair),
        "receipts": lambda: _store(user_store_path(), _user.MIGRATIONS, repair),
        "hooks": lambda: _hooks(project),
        "model": lambda: _model(settings),
        "bugs": _bugs,
    }
    return [_finding(name, check) for name, check in checks.items()]


def _finding(name: str, check: Callable[[], Result]) -> Finding:
    try:
        state, detail = check()
    except (DreamhooksError, OSError) as error:
        state, detail = "fail", str(error)
    return Finding(state, name, detail)


def _python() -> Result:
    found = f"{platform.python_version()} at {sys.executable}, SQLite {sqlite3.sqlite_version}"
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5 (text)")
        except sqlite3.OperationalError:
            return "fail", f"{found} lacks FTS5. Use a Python from python.org or from uv."
    return "ok", found


def _settings(settings: Settings) -> Result:
    if problems := settings.problems | schedule_problems(settings):
        return "fail", " ".join(problems.values())
    return "ok", settings_file() if os.path.exists(settings_file()) else "all at their defaults"


def _store(path: str, migrations: Migrations, repair: bool) -> Result:
    existing = next(
        each for each in (path, data_dir(), os.path.expanduser("~"), os.sep) if os.path.exists(each)
    )
    if not os.access(existing, os.W_OK):
        return "fail", f"{existing} cannot be written. Mend its permissions, or set DREAMHOOKS_HOME."
    if not os.path.exists(path):
        return "ok", "none yet"
    try:
        with open_database(path, migrations, write=False, patience=2) as db:
            if db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("malformed")
    except StoreDamaged:
        if not repair:
            raise
        kept, rows = replace_damaged(path, migrations)
        return (
            "warn",
            f"It was damaged, and is kept as {kept}. A new one has the {rows:,} rows that could be read.",
        )
    return "ok", path


def _hooks(project: Project) -> Result:
    if os.environ.get("DREAMHOOKS_DISABLE") == "1":
        return "warn", "DREAMHOOKS_DISABLE silences them."
    inbox = project.state_path("inbox")
    if os.path.isdir(inbox):
        return "ok", f"their queue last changed at {rfc3339(os.path.getmtime(inbox))}"
    if os.path.isdir(os.path.join(client_dir(), "plugins", "cache", "dreamhooks")):
        return "warn", "The plugin is installed, but no session has finished a turn in this project yet."
    return "warn", "None has run in this project. Install the plugin in Claude Code; the README has the line."


def _model(settings: Settings) -> Result:
    with closing(ModelAccess(settings["backend"], settings)) as access:
        obstacle = access.obstacle()
    if obstacle == NO_MODEL:
        return "warn", (
            "None, so only rules mine your sessions. Log in to Claude Code with /login, or give dreamhooks an"
            " API key (the plugin's api_key option), or `dreamhooks config set local.url URL`."
        )
    if obstacle or not access.backend:
        return "fail" if access.failure else "warn", obstacle
    return "ok", f"{access.backend.name}, paid by {access.backend.payer}"


def _bugs() -> Result:
    path = bug_log_path()
    if os.path.exists(path) and time.time() - os.path.getmtime(path) < 7 * DAY:
        return "warn", f"One was logged at {rfc3339(os.path.getmtime(path))} in {path}."
    return "ok", "none logged this week"
