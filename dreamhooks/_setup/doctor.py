"""The checks behind `doctor`."""

import os
import platform
import shlex
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec
from typing import Literal, NamedTuple

from dreamhooks._core.bug_log import bug_log_path
from dreamhooks._core.client_settings import client_settings
from dreamhooks._core.clock import DAY, rfc3339
from dreamhooks._core.errors import DreamhooksError, StoreDamaged
from dreamhooks._core.git import git_problem
from dreamhooks._core.paths import data_dir, settings_file
from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._core.stable_launcher import stable_launcher_path
from dreamhooks._core.switch import why_off
from dreamhooks._dreamer.model_access import NO_MODEL, ModelAccess
from dreamhooks._dreamer.schedule import schedule_problems
from dreamhooks._environment import REQUIRED_MODULES
from dreamhooks._models.prices import who_pays
from dreamhooks._setup.relinking import has_memories, relink
from dreamhooks._sources.written.written import written_entries
from dreamhooks._store import schema, user
from dreamhooks._store.database import Migrations, has_fts5, open_database, read_indexes
from dreamhooks._store.location import USER_WIDE, backups_of, store_path, user_store_path
from dreamhooks._store.origin import earlier_stores
from dreamhooks._store.salvage import replace_damaged
from dreamhooks._team.folder import shared_memories

State = Literal["ok", "warn", "fail"]
Result = tuple[State, str]

_MOST_PROBLEMS = 10


class Finding(NamedTuple):
    state: State
    name: str
    detail: str


def check_everything(project: Project, repair: bool) -> list[Finding]:
    settings = load_settings(project)
    user_wide = store_path(USER_WIDE)
    has_user_wide = os.path.isdir(USER_WIDE.state_path())
    checks: dict[str, Callable[[], Result]] = {
        "python": _python,
        "packages": _packages,
        "settings": lambda: _settings(settings),
        "store": lambda: _store(store_path(project), schema.MIGRATIONS, repair),
        "project": lambda: _earlier_store(project, repair),
        "receipts": lambda: _store(user_store_path(), user.MIGRATIONS, repair),
        **({"user-wide": lambda: _store(user_wide, schema.MIGRATIONS, repair)} if has_user_wide else {}),
        "hooks": lambda: _hooks(project),
        "capture": lambda: _capture(project),
        "launcher": _launcher,
        "model": lambda: _model(settings),
        "bugs": _bugs,
    }
    return [
        *(_finding(name, check) for name, check in checks.items()),
        *_warnings("git", list(filter(None, [git_problem(project.root)]))),
        *_warnings("shared", shared_memories(project).problems),
        *_warnings("notes", written_entries(project, settings).problems),
    ]


def _finding(name: str, check: Callable[[], Result]) -> Finding:
    try:
        state, detail = check()
    except (DreamhooksError, OSError) as error:
        state, detail = "fail", str(error)
    return Finding(state, name, detail)


def _python() -> Result:
    found = f"{platform.python_version()} at {sys.executable}, SQLite {sqlite3.sqlite_version}"
    if not has_fts5():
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
    if not os.path.exists(path) and not backups_of(path):
        return "ok", "none yet"
    try:
        with open_database(path, migrations, write=False, patience=2) as db:
            if db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("malformed")
            read_indexes(db)
    except StoreDamaged:
        if not repair:
            raise
        return "warn", replace_damaged(path, migrations)
    return "ok", path


def _packages() -> Result:
    specs = {name: find_spec(name) for name in REQUIRED_MODULES}
    if missing := [name for name, spec in specs.items() if not spec]:
        return "fail", f"Missing: {', '.join(missing)}. Install dreamhooks again."
    return "ok", os.path.dirname(os.path.dirname(sys.modules["filelock"].__file__ or ""))


def _earlier_store(project: Project, repair: bool) -> Result:
    earlier = earlier_stores(project)
    if not earlier:
        return "ok", project.main_root
    is_same_folder = earlier[0].root == project.main_root
    is_certain = is_same_folder or (len(earlier) == 1 and bool(earlier[0].first_commit))
    can_repair = is_certain and not has_memories(project)
    if repair and can_repair:
        return "ok", relink(project, earlier[0])
    cause = f"It seems to have moved from {earlier[0].root}."
    if is_same_folder:
        cause = "It had another store before it became a git repository."
    option = "--repair" if can_repair else f"--relink {shlex.quote(earlier[0].root)}"
    return "warn", f"{cause} `dreamhooks doctor {option}` brings those memories back."


def _hooks(project: Project) -> Result:
    if os.environ.get("DREAMHOOKS_DISABLE", "") not in ("", "0"):
        return "warn", "DREAMHOOKS_DISABLE silences them."
    plugins: dict[str, object] = {}
    are_off = False
    for layer in client_settings(project.root):
        are_off = layer.get("disableAllHooks", are_off)
        plugins |= listed if isinstance(listed := layer.get("enabledPlugins"), dict) else {}
    if are_off:
        return "fail", "Claude Code's disableAllHooks setting switches them off. Remove it."
    states = [state for name, state in plugins.items() if name.startswith("dreamhooks@")]
    if states and not any(states):
        return "fail", "The plugin is disabled. Enable it with /plugin in Claude Code."
    if why := why_off(project):
        return "warn", why
    if states:
        return "ok", "the plugin is enabled in Claude Code"
    return "warn", "Claude Code's settings do not list the plugin. The README has the line that installs it."


def _capture(project: Project) -> Result:
    inbox = project.state_path("inbox")
    if not os.path.isdir(inbox):
        return "warn", "No session has finished a turn in this project since the plugin was installed."
    return "ok", f"the hooks' queue last changed at {rfc3339(os.path.getmtime(inbox))}"


def _launcher() -> Result:
    if os.path.exists(stable_launcher_path()):
        return "ok", stable_launcher_path()
    return "ok", "`dreamhooks doctor --launcher` makes one at a stable path, for terminals and other agents"


def _model(settings: Settings) -> Result:
    with closing(ModelAccess(settings["backend"], settings)) as access:
        obstacle = access.obstacle()
    if settings["backend"] == "none":
        return "ok", "None, as you chose. Dreams find plainly stated rules and fixed commands."
    if obstacle == NO_MODEL:
        return "warn", (
            "None, so dreams find only plainly stated rules and fixed commands."
            " Log in to Claude Code with /login, or give dreamhooks an API key"
            " (the plugin's api_key option), or `dreamhooks config set local.url URL`."
        )
    if obstacle or not access.backend:
        return "fail" if access.failure else "warn", obstacle
    return "ok", f"{access.backend.name}, {who_pays(access.backend.payer)}"


def _bugs() -> Result:
    path = bug_log_path()
    if os.path.exists(path) and time.time() - os.path.getmtime(path) < 7 * DAY:
        return "warn", f"One was logged at {rfc3339(os.path.getmtime(path))} in {path}."
    return "ok", "none logged this week"


def _warnings(name: str, problems: list[str]) -> list[Finding]:
    rest = len(problems) - _MOST_PROBLEMS
    shown = problems if rest <= 0 else [*problems[:_MOST_PROBLEMS], f"And {counted(rest, 'more problem')}."]
    return [Finding("warn", name, problem) for problem in shown]
