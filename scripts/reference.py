"""Writes docs/commands.md and docs/settings.md from the code. A test fails when they are behind."""

import json
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from dreamhooks._cli.app import command_line  # noqa: E402
from dreamhooks._core.setting_list import SETTINGS, TASK_SETTINGS  # noqa: E402
from dreamhooks._tasks.task import named_tasks  # noqa: E402

MARK = "<!-- scripts/reference.py writes the rest of this page. -->\n"


def commands(group, explained, prefix=""):
    """The reference's lines. An option that several commands share is explained at the first of them."""
    for name, command in group.commands.items():
        if command.hidden:
            continue
        params = [param for param in command.params if not getattr(param, "hidden", False)]
        arguments = [_argument(param) for param in params if param.param_type_name == "argument"]
        summary = " ".join(command.help.partition("\b")[0].split())
        options = [
            param for param in params if param.param_type_name == "option" and "--json" not in param.opts
        ]
        lines, shared = [], []
        for option in options:
            value = "" if option.is_flag else f" {option.metavar or option.name.upper()}"
            names = "`" + "`, `".join([option.opts[0] + value, *option.secondary_opts]) + "`"
            if (names, option.help) in explained:
                shared.append(names)
            else:
                lines.append(f"  - {names}: {option.help}")
            explained.add((names, option.help))
        also = f" It takes {', '.join(shared)} too." if shared else ""
        yield f"- **`{' '.join([prefix + name, *arguments])}`**: {summary}{also}"
        yield from lines
        if hasattr(command, "commands"):
            yield from commands(command, explained, f"{prefix}{name} ")


def settings():
    yield "\n| Setting | Default | Meaning |\n|---|---|---|"
    per_task = {f"tasks.TASK.{name}": setting for name, setting in TASK_SETTINGS.items()}
    for key, setting in (SETTINGS | per_task).items():
        default = "see below" if key.endswith(".schedule") else f"`{json.dumps(setting.default)}`"
        limits = " From {:,} to {:,}.".format(*setting.within) if setting.within else ""
        limits += f" One of {', '.join(setting.choices)}." if setting.choices else ""
        yield f"| `{key}`{' †' * setting.guarded} | {default} | {setting.meaning}{limits} |"
    yield "\n| Task | Default schedule | In `dream` | What it does |\n|---|---|---|---|"
    for task in named_tasks():
        schedule = f"`{task.schedule}`" if task.schedule else "off"
        yield f"| `{task.name}` | {schedule} | {'yes' if task.in_dream else 'no'} | {task.summary} |"


def pages():
    for name, lines in (("commands", commands(command_line(), set())), ("settings", settings())):
        path = ROOT / "docs" / f"{name}.md"
        yield path, path.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


def _argument(param):
    name = param.name.upper() + "..." * (param.nargs == -1)
    return name if param.required else f"[{name}]"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, encoding="utf-8")
