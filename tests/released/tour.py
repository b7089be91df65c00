"""Visits every command and MCP tool that reports, and notes the JSON keys that each one prints.

    python -m tests.released.tour CHECKOUT > tests/released/VERSION.json

writes the list for a release. It starts that checkout's launcher, and takes the commands and settings from its manual.
"""

import json
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from tests.support import agents
from tests.support.api import StandInApi
from tests.support.checkout import commit
from tests.support.sandbox import Sandbox, make_repo
from tests.support.taught import TaughtModel
from tests.support.transcripts import Session

SAID = "the till works in whole cents"


def key_paths(value, path=""):
    """Such as `memories[].id: str`. A null says nothing of its type."""
    kind = {bool: "bool", int: "number", float: "number", str: "str", list: "list", dict: "object"}
    found = {f"{path}: {kind[type(value)]}" if value is not None else path} if path else set()
    if isinstance(value, dict):
        return found.union(*(key_paths(inner, f"{path}.{key}".lstrip(".")) for key, inner in value.items()))
    if isinstance(value, list):
        return found.union(*(key_paths(inner, f"{path}[]") for inner in value))
    return found


def tour(repo, sandbox, model, output):
    """The keys by command, and the MCP tools' schemas. `output` runs a command and returns what it printed."""
    keys = {}

    def note(name, value):
        keys[name] = sorted({*keys.get(name, ()), *key_paths(value)})
        return value

    def visit(name, *arguments):
        return note(name, json.loads(output(*name.split(), "--json", *map(str, arguments))))

    sandbox.add_program("systemctl", "exit 0")
    sandbox.add_program("launchctl", "exit 0")
    commit(repo, {"limits.py": "MAX_ITEMS = 50\n", "notes.md": "- Refunds need a receipt.\n"})
    model.teach(SAID, "Store prices as integer cents.")
    for day in (1, 2, 3):
        session = Session(repo, f"session-{day}", f"2026-03-0{day}T09:00:00Z").user("Add a discount.")
        session.bash("git push --force").agent("Done.").user("No. Never run `git push --force`.")
        session.agent("Sorry.").user(SAID).agent("Noted.").write()
    _learn(visit)
    _edit(visit, output, repo)
    _guard(visit)
    tools = _serve(note, repo)
    _look_and_leave(visit)
    return {"json": keys, "tools": tools}


def _learn(visit):
    visit("transcripts")
    visit("dream", "--dry-run")
    run = visit("dream")["run"]
    visit("log")
    visit("log", run)
    visit("run", "curate")
    visit("run")
    visit("apply", visit("review")["proposals"][0]["number"])
    for memory in visit("list", "--all")["memories"]:
        visit("show", memory["id"])


def _edit(visit, output, repo):
    memory = visit("remember", "`MAX_ITEMS` in limits.py is 50.")["id"]
    visit("pin", memory)
    visit("edit", memory, "`MAX_ITEMS` in limits.py is 50, for the till.")
    visit("show", memory)
    visit("forget", memory)
    visit("restore", memory)
    visit("remember", "A slip of the hand.")
    visit("undo")
    visit("import", "notes.md")
    visit("export", repo.parent / "export.jsonl")
    dismissed = visit("note", "Drop the old price list.", "--when", "v2.0 is tagged")["id"]
    visit("note")
    visit("note", "--dismiss", dismissed)
    visit("init")
    visit("share", visit("remember", "The till closes at six.")["id"])
    # Some keys are counts that appear only above zero: here, of the team's memories and of merged ones.
    commit(repo, {".agent/memories/tax.md": "Tax is added last.\n"})
    visit("remember", "The door opens at nine.")
    visit("edit", visit("remember", "The door opens early.")["id"], "The door opens at nine.")


def _guard(visit):
    guard = visit("guard add", "pnpm, not npm")["id"]
    visit("guard list")
    visit("guard test", "npm install")
    for action in ("pause", "resume", "remove"):
        visit(f"guard {action}", guard)


def _serve(note, repo):
    with agents.Server(repo) as server:
        tools = {
            tool["name"]: tool["inputSchema"] for tool in server.request("tools/list")["result"]["tools"]
        }
        note("mcp append_node", server.append("The receipt printer jams."))
        found = note("mcp search_nodes", server.call("search_nodes", query="cents printer"))["results"]
        limit = server.search("MAX_ITEMS")[0]["id"]
        for hit in found:
            note("mcp open_memory", server.call("open_memory", id=hit["id"]))
        note("mcp ctx_note", server.call("ctx_note", content="Order bags.", condition="v3.0 is tagged"))
        note("mcp report_wrong", server.call("report_wrong", id=limit, reason="It is 60."))
    return {
        name: {
            "arguments": {argument: rules["type"] for argument, rules in schema["properties"].items()},
            "required": schema["required"],
        }
        for name, schema in tools.items()
    }


def _look_and_leave(visit):
    visit("reject", visit("review")["proposals"][0]["number"])
    visit("search", "cents")
    visit("config set", "brief.max_bytes", 3000)
    for name in ("config get", "config explain", "config unset"):
        visit(name, "brief.max_bytes")
    for name in ("config", "brief", "status", "impact", "doctor", "profile", "mural"):
        visit(name)
    for name in ("schedule install", "schedule", "schedule uninstall"):
        visit(name)
    visit("ui", "--stop")
    visit("profile erase", "--all")
    visit("forget", "session-3")
    visit("reset", "--everything", "--yes")


def manual(checkout):
    """The commands with their flags, the settings with their defaults, and the tasks."""
    pages = {name: (checkout / "docs" / f"{name}.md").read_text() for name in ("commands", "settings")}
    commands = {}
    for section in pages["commands"].split("\n### `")[1:]:
        name = re.match(r"[a-z ]+", section)[0].strip()
        commands[name] = re.findall(r"`(--[a-z-]+)", "".join(re.findall(r"(?m)^- `--.*?`:", section)))
    settings, _, tasks = pages["settings"].partition("| Setting |")[2].partition("| Task |")
    defaults = re.findall(r"(?m)^\| `([a-z_.]+)`(?: †)? \| `(.*?)` \|", settings)
    return {
        "commands": commands,
        "settings": {key: tomllib.loads(f"value = {value}")["value"] for key, value in defaults},
        "task_settings": re.findall(r"(?m)^\| `tasks\.TASK\.(\w+)`", settings),
        "tasks": re.findall(r"(?m)^\| `([a-z-]+)` \|", tasks),
    }


def main(checkout):
    launcher = checkout / "scripts" / "dreamhooks"

    def output(*arguments):
        done = subprocess.run([launcher, *arguments], capture_output=True, encoding="utf-8")
        assert done.stdout, (arguments, done.stderr)
        return done.stdout

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch, StandInApi() as api:
        sandbox = Sandbox(Path(folder))
        sandbox.enter(patch)
        patch.setattr(agents, "LAUNCHER", launcher)
        patch.setenv("PYTHONPATH", str(checkout))
        patch.setenv("ANTHROPIC_BASE_URL", api.url)
        patch.setenv("ANTHROPIC_API_KEY", "test-key")
        patch.chdir(repo := make_repo(sandbox.root / "shop"))
        print(json.dumps(manual(checkout) | tour(repo, sandbox, TaughtModel(api), output), indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
