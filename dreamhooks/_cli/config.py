"""`config`: lists, explains and changes the settings, keeping the user's comments."""

import json
import re
from typing import Annotated, Any

import typer

from dreamhooks._cli.invocation import current_project, require_person
from dreamhooks._cli.output import FREE_TEXT, AsJson, say, show, show_json, show_rows, warn
from dreamhooks._core.errors import UsageError
from dreamhooks._core.paths import settings_file
from dreamhooks._core.setting_check import find_setting, normal_key
from dreamhooks._core.setting_list import SETTINGS
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._store.location import USER_WIDE
from dreamhooks._store.next_run import has_consent

commands = typer.Typer()
config = typer.Typer()
commands.add_typer(config, name="config")

Key = Annotated[str, typer.Argument(help="As `config` lists it, or tasks.TASK.NAME.")]
ForProject = Annotated[bool, typer.Option("--project", help="For this project only.")]


@config.callback(invoke_without_command=True)
def list_settings(context: typer.Context, as_json: AsJson = False) -> None:
    """List the settings, or get, set or explain one."""
    if not context.invoked_subcommand:
        list_all(as_json)


@config.command("list", hidden=True)
def list_all(as_json: AsJson = False) -> None:
    """List the settings."""
    settings = load_settings(current_project())
    values = {key: settings[key] for key in SETTINGS} | settings.chosen | {"consent": has_consent(settings)}
    if as_json:
        show_json({"file": settings_file(), "settings": values, "problems": list(settings.problems.values())})
        return
    show_rows((key, _written(value) + " (set)" * (key in settings.chosen)) for key, value in values.items())
    say(f"\nFrom {settings_file()}. `dreamhooks config explain KEY` says what one does.")
    for problem in settings.problems.values():
        warn(problem)


@config.command()
def get(key: Key, as_json: AsJson = False) -> None:
    """Print a setting's value."""
    key, value = _look_up(key, load_settings(current_project()))
    if as_json:
        show_json({"key": key, "value": value})
    else:
        show(value if isinstance(value, str) else _written(value))


@config.command()
def explain(key: Key, as_json: AsJson = False) -> None:
    """Say what a setting does."""
    key, value = _look_up(key, load_settings(current_project()))
    facts = {
        "key": key,
        "value": value,
        "default": SETTINGS[key].default if key in SETTINGS else _look_up(key, Settings())[1],
        "meaning": find_setting(key).meaning,
    }
    if as_json:
        show_json(facts)
    else:
        show(
            f"{key}: {facts['meaning']}\nIt is {_written(value)}; the default is {_written(facts['default'])}."
        )


@config.command("set", context_settings=FREE_TEXT)
def set_value(
    key: Key,
    value: Annotated[list[str] | None, typer.Argument(help='A list is written a,b or ["a", "b"].')] = None,
    project: ForProject = False,
    as_json: AsJson = False,
) -> None:
    """Change a setting."""
    pair = re.fullmatch(r"(?s)([^\s=]+)(?:\s*=\s*|\s)(.*)", " ".join([key.strip(), *(value or ())]))
    if pair is None:
        raise UsageError(f"No value was given for {key[:60]!r}.", "Write `dreamhooks config set KEY VALUE`.")
    _change(pair[1], pair[2], project, as_json)


@config.command()
def unset(key: Key, project: ForProject = False, as_json: AsJson = False) -> None:
    """Return a setting to its default."""
    _change(key, None, project, as_json)


def _change(key: str, typed: str | None, for_project: bool, as_json: bool) -> None:
    from dreamhooks._setup.configuring import change_setting, projects_with_own

    key, project = normal_key(key), current_project()
    is_known = typed is not None or key not in load_settings(project).problems
    if (is_known and find_setting(key).guarded) or _lifts_exclusion(key, typed, for_project):
        words = ["unset", key] if typed is None else ["set", key, typed or '""']
        require_person("config", *words, *["--project"][:for_project])
    change_setting(key, typed, project if for_project else None)
    settings = load_settings(project)
    value = settings.chosen.get(key)
    if not for_project and (folders := projects_with_own(key)):
        warn(
            f"{key} is unchanged in {', '.join(folders)}, where it has a value of its own. "
            f"Run `dreamhooks config unset {key} --project` there."
        )
    if key == "consent" and value is None and has_consent(settings):
        warn("The plugin's option still gives consent. `dreamhooks config set consent false` outranks it.")
    if as_json:
        show_json({"key": key, "value": value})
    else:
        show(
            f"{key} is {_written(value)} here." if key in settings.chosen else f"{key} has its default here."
        )


def _lifts_exclusion(key: str, typed: str | None, for_project: bool) -> bool:
    from dreamhooks._setup.configuring import typed_value

    if key != "transcripts.exclude":
        return False
    excluded = load_settings(current_project() if for_project else USER_WIDE).chosen.get(key, [])
    return not set(excluded) <= set(() if typed is None else typed_value(key, typed, for_project=for_project))


def _look_up(key: str, settings: Settings) -> tuple[str, Any]:
    key = normal_key(key)
    find_setting(key)
    if problem := settings.problems.get(key) or settings.problems.get(""):
        warn(problem)
    if key in SETTINGS:
        return key, has_consent(settings) if key == "consent" else settings[key]
    from dreamhooks._tasks.task import find_task

    _, task, name = key.split(".")
    found = find_task(task)
    return key, found.schedule_in(settings) if name == "schedule" else settings.of_task(found.name, name)


def _written(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
