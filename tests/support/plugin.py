"""Copies of the plugin, and its hooks run as the client runs them."""

import json
import os
import shutil
import subprocess

from tests.support.sandbox import ROOT

_PARTS = (".claude-plugin", "commands", "dreamhooks", "hooks", "requirements", "scripts", "skills")
_REPORTER = """
import json, os, sys

def report(**seen):
    started = dict(argv=sys.argv, path=sys.path, python=sys.executable, environment=dict(os.environ))
    return dict(started, isolated=bool(sys.flags.isolated and sys.flags.no_site), **seen)

def main(event=None):
    stdin = sys.stdin.read() if event else ""
    print(json.dumps(report(part=__name__, event=event, stdin=stdin), ensure_ascii=False))

def answer(payload, setup_note):
    print("stray output")
    context = json.dumps(report(arguments=payload["command_args"], note=setup_note))
    return {"hookSpecificOutput": {"hookEventName": "UserPromptExpansion", "additionalContext": context}}
"""


def copy_plugin(folder):
    for part in _PARTS:
        if (ROOT / part).exists():
            shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("*.pyc.*"))
    shutil.copy(ROOT / "plugin.json", folder)
    return folder


def report_entry_points(plugin):
    """Make a copy's entry points print how they were started."""
    for module in ("_hooks/dispatch", "_mcp/server", "_cli/app", "_cli/slash"):
        path = plugin / "dreamhooks" / f"{module}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(_REPORTER)
    return plugin


def declared_hooks():
    """Each event's entry in hooks.json."""
    events = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"]
    return {event: groups[0]["hooks"][0] for event, groups in events.items()}


def run_hook(event, payload, *, plugin=ROOT, shell="/bin/sh"):
    return subprocess.run(
        [shell, "-c", declared_hooks()[event]["command"]],
        input=payload if isinstance(payload, str) else json.dumps(payload),
        env=os.environ | {"CLAUDE_PLUGIN_ROOT": str(plugin)},
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )


def context_of(done):
    assert done.returncode == 0, done.stderr
    output = json.loads(done.stdout)
    return (
        output["systemMessage"]
        if "stopReason" in output
        else output["hookSpecificOutput"]["additionalContext"]
    )
