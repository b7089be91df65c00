"""The command line, the slash commands and the hooks, as a user and the client call them."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from dreamhooks._cli.app import execute
from dreamhooks._core.project import find_project
from dreamhooks._guards.checking import guards_in_force
from dreamhooks._guards.evaluator import verdict
from dreamhooks._guards.proving import rehearse
from dreamhooks._guards.steps import Checkout
from tests.support.plugin import context_of, run_hook


@dataclass
class Result:
    code: int
    out: str
    err: str


class CommandLine:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments, code=0):
        self._capsys.readouterr()
        ending = execute([str(argument) for argument in arguments])
        result = Result(ending, *self._capsys.readouterr())
        log = Path(os.environ["DREAMHOOKS_HOME"], "errors.log")
        assert not log.exists(), log.read_text()
        assert result.code == code, result
        return result

    def json(self, *arguments, code=0):
        return json.loads(self(*arguments, "--json", code=code).out)

    def memories(self, *arguments):
        return self.json("list", *arguments)["memories"]

    def texts(self, *arguments):
        return sorted(memory["text"] for memory in self.memories(*arguments))

    def remember(self, text):
        return self.json("remember", text)["id"]


def state_path(*names):
    return Path(find_project(os.getcwd()).state_path(*names))


def hook(event, session=None, **fields):
    """What the hook printed, as an object. It must have exited 0."""
    payload = {"hook_event_name": event, "session_id": "current", "cwd": os.getcwd()}
    if session:
        payload |= {
            "session_id": session.session_id,
            "cwd": session.cwd,
            "transcript_path": str(session.write()),
        }
    done = run_hook(event, payload | fields)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def briefing(**fields):
    return hook("SessionStart", **fields).get("hookSpecificOutput", {}).get("additionalContext", "")


def slash(arguments, command="dream"):
    payload = {"command_name": f"dreamhooks:{command}", "command_args": arguments, "cwd": os.getcwd()}
    return context_of(run_hook("UserPromptExpansion", payload))


def decision(command):
    """What the guards say to that shell command: deny, ask or None."""
    project = find_project(os.getcwd())
    return verdict(rehearse(guards_in_force(project), [f"run {command}"], Checkout(project.root)))[0] or None
