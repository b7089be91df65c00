"""What a call may cost, whatever a gateway, a proxy or a change of mind does, and whether one may be made."""

import gc
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from dreamhooks._models.client_program import find_client
from dreamhooks._models.prices import dollars
from tests.support.api import schema_title
from tests.support.checkout import write
from tests.support.commands import hook
from tests.support.dashboard import Site
from tests.support.sandbox import ROOT
from tests.support.taught import TaughtModel
from tests.support.transcripts import Session


def hold(repo, count=1):
    said = "Why is page {} of the shop so slow? " + "It took a minute to load this morning. " * 20
    sessions = [Session(repo).user(said.format(n)).agent("It loads every row.") for n in range(count)]
    for session in sessions:
        session.write()
    return sessions


def spent(dh):
    return dh.json("status")["spending"]["today"]["tokens"]


def test_a_gateway_is_asked_for_the_users_name_of_the_model(dh, repo, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_DEFAULT_HAIKU_MODEL", "team/small")
    hold(repo)
    assert dh.json("dream")["backend"] == "api"
    assert {body["model"] for body in model.api.requests} == {"team/small"}


@pytest.mark.parametrize(
    ("name", "value"),
    [("ALL_PROXY", "socks5://127.0.0.1:9"), ("no_proxy", "127.0.0.1,[::1]")],
)
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_proxy_setting_works_or_is_named_and_costs_nothing(dh, repo, model, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    hold(repo)
    problem = Site(repo).finish("extract").problem
    gc.collect()
    assert model.api.requests if not problem else name in problem and not spent(dh), problem


@pytest.mark.parametrize("reported", [0, 1])
def test_the_budget_holds_when_a_server_reports_too_little(dh, repo, model, reported):
    usage = {"usage": {"input_tokens": reported, "output_tokens": reported}}
    model.api.respond = lambda body: model.respond(body) | usage
    dh("config", "set", "budget.daily_tokens", 10_000)
    hold(repo, 12)
    assert "daily budget" in dh("dream").out
    assert 0 < len(json.dumps(model.api.requests)) / 4 <= spent(dh) <= 10_000


def test_a_run_from_the_dashboard_stops_when_the_budget_is_lowered(dh, repo, model, sandbox):
    def lower_and_answer(body):
        write(sandbox.state, {"config.toml": "budget.daily_tokens = 0"})
        return model.respond(body)

    model.api.respond = lower_and_answer
    hold(repo, 5)
    Site(repo).finish("extract")
    assert len(model.api.requests) == 1


def test_consent_has_one_answer_and_the_users_no_wins(dh, repo, model, client, sandbox, monkeypatch):
    def answers():
        page = Site(repo).request("GET", "settings", 200).text
        shown = re.search(r'value="consent".*?name="seen" value="(\w+)"', page, re.DOTALL)[1]
        return {dh.json("config", "get", "consent")["value"], dh.json("status")["consent"], shown == "true"}

    client.install_plugin(consent="true")
    dh("dream", "--backend", "none")
    assert answers() == {True}
    Site(repo).post("settings", key="consent", value="false", seen="true")
    monkeypatch.setenv("CLAUDE_PLUGIN_OPTION_CONSENT", "true")  # as the client gives it to hooks
    assert answers() == {False}
    hook("SessionEnd", *hold(repo))
    sandbox.wait_for_background()
    assert dh.json("status")["waiting"]["sessions"] == 1 and not model.api.requests
    dh("reset", "--everything", "--yes")
    assert answers() == {False}


def test_a_client_that_is_not_on_the_path_is_found_in_the_editors_extension(sandbox, monkeypatch):
    folder = sandbox.home / ".vscode/extensions/anthropic.claude-code-2.1.358/resources/native-binary"
    folder.mkdir(parents=True)
    (sandbox.bin / "claude").rename(folder / "claude")
    monkeypatch.setenv("PATH", str(sandbox.bin))
    assert find_client() == [str(folder / "claude")]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows is not asked for a process's program")
def test_a_client_that_is_in_no_usual_place_is_found_by_the_process_that_runs_the_hook(
    repo, sandbox, api, client, monkeypatch
):
    program = (sandbox.bin / "claude").resolve()
    (sandbox.bin / "claude").unlink()
    folders = [folder for folder in os.get_exec_path() if not shutil.which("claude", path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    assert find_client() == []
    TaughtModel(api)
    Session(repo).user("Why is the zebra page slow?").agent("It loads every row.").write()
    command = [program, "-p", "/dream run extract", "--plugin-dir", ROOT]
    subprocess.run(command, cwd=repo, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    sandbox.wait_for_background()
    assert any(schema_title(body) and "zebra" in json.dumps(body) for body in api.requests)


def test_on_windows_the_program_behind_npms_script_is_started(sandbox, monkeypatch):
    program = "node_modules/@anthropic-ai/claude-code/bin/claude.exe"
    (sandbox.bin / program).parent.mkdir(parents=True)
    sandbox.add_program("claude.cmd", "")
    sandbox.add_program(program, "")
    with monkeypatch.context() as windows:
        windows.setenv("PATH", str(sandbox.bin))
        windows.setattr("sys.platform", "win32")
        assert find_client() == [str(sandbox.bin / program)]


@pytest.mark.parametrize("name", ["claude-sonnet-4-5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"])
def test_an_older_sonnet_has_its_price(name):
    assert dollars(name, 100_000, 0) == pytest.approx(0.3)
