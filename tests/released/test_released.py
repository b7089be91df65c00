"""What a release offered to programs still works. Each JSON file here is one release's list, written by tour.py."""

import json
from pathlib import Path

import pytest

from dreamhooks._cli.app import command_line
from tests.released.tour import tour
from tests.support.sandbox import LAUNCHER

RELEASES = sorted(Path(__file__).parent.glob("*.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


def test_every_command_still_takes_its_flags(released):
    root = command_line()

    for name, flags in released["commands"].items():
        command = root
        for word in name.split():
            command = command.commands[word]
        taken = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert set(flags) <= taken, name


def test_every_setting_and_task_is_still_known(released, dh):
    for key, default in released["settings"].items():
        value = dh.json("config", "get", key)["value"]
        assert type(value) is type(default), key
    for task in released["tasks"]:
        dh("run", task, "--dry-run")
        for name in released["task_settings"]:
            dh("config", "get", f"tasks.{task}.{name}")


def test_every_json_key_and_mcp_argument_is_still_there(released, dh, repo, sandbox, model, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_LAUNCHER", str(LAUNCHER))
    found = tour(repo, sandbox, model, lambda *arguments: dh(*arguments).out)

    lost = {}
    for name, keys in released["json"].items():
        printed = {*found["json"][name], *(key.partition(":")[0] for key in found["json"][name])}
        lost[name] = sorted(set(keys) - printed)
    assert {name: keys for name, keys in lost.items() if keys} == {}
    for name, tool in released["tools"].items():
        assert tool["arguments"].items() <= found["tools"][name]["arguments"].items(), name
        assert set(found["tools"][name]["required"]) <= set(tool["required"]), name
