import json
import subprocess
import sys

import pytest

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._models.choice import choose_backend

PLAN = """echo '{"loggedIn": true, "authMethod": "claude.ai", "apiProvider": "firstParty"}'"""
LOGGED_OUT = """echo '{"loggedIn": false}'; exit 1"""
MISSING = "exit 127"
BROKEN = "echo 'Segmentation fault' >&2; exit 139"
LOCAL = {"local_model": "tiny"}


@pytest.mark.parametrize(
    ("claude", "stray_key", "options", "chosen"),
    [
        (PLAN, "", {"api_key": "given"}, "api"),
        (PLAN, "stray", {}, "claude"),
        (PLAN, "", LOCAL, "local"),
        (LOGGED_OUT, "stray", {}, "api"),
        (MISSING, "stray", {}, "api"),
        (BROKEN, "stray", {}, "none"),
        (LOGGED_OUT, "", LOCAL, "local"),
        (LOGGED_OUT, " ", {}, "none"),
    ],
)
def test_auto(sandbox, monkeypatch, claude, stray_key, options, chosen):
    sandbox.add_program("claude", claude)
    monkeypatch.setenv("ANTHROPIC_API_KEY", stray_key)

    assert getattr(choose_backend("auto", **options), "name", "none") == chosen


@pytest.mark.parametrize(
    ("status", "payer"),
    [
        ({"authMethod": "claude.ai"}, "your Claude plan"),
        ({"authMethod": "claude.ai", "apiKeySource": "/login managed key"}, "API key"),
        ({"authMethod": "api_key"}, "API key"),
        ({"authMethod": "third_party", "apiProvider": "bedrock"}, "Amazon Bedrock"),
        ({"authMethod": "something new"}, "your Claude Code login"),
    ],
)
def test_the_payer_is_the_clients_real_login(sandbox, status, payer):
    sandbox.add_program("claude", f"echo '{json.dumps({'loggedIn': True, **status})}'")
    assert payer in choose_backend("auto").payer


@pytest.mark.parametrize(
    ("name", "claude", "options", "message"),
    [
        ("api", PLAN, {}, "ANTHROPIC_API_KEY"),
        ("api", PLAN, {"api_key": "one\ntwo"}, "line break"),
        ("claude", LOGGED_OUT, {"api_key": "given"}, "/login"),
        ("claude", MISSING, {}, "Install Claude Code"),
        ("local", PLAN, {}, "config set local.model"),
        ("local", PLAN, LOCAL | {"local_url": "ftp://127.0.0.1"}, "config set local.url"),
        ("cluade", PLAN, {}, "Did you mean 'claude'"),
    ],
)
def test_a_name_that_cannot_work_says_why(sandbox, name, claude, options, message):
    sandbox.add_program("claude", claude)
    with pytest.raises(DreamhooksError, match=message):
        choose_backend(name, **options)


def test_reports_remember_the_login_until_it_changes_and_runs_always_ask(sandbox):
    log = sandbox.tmp / "probes"
    sandbox.add_program("claude", f"echo probe >>'{log}'; {PLAN}")

    assert [choose_backend("auto", quick=True).payer for _ in range(2)] == ["your Claude plan"] * 2
    assert len(log.read_text().split()) == 1
    choose_backend("auto")
    assert len(log.read_text().split()) == 2
    (sandbox.home / ".claude").mkdir()
    (sandbox.home / ".claude" / ".credentials.json").write_text("{}")
    choose_backend("auto", quick=True)
    assert len(log.read_text().split()) == 3


def test_a_program_in_the_working_folder_is_not_the_client(sandbox, monkeypatch):
    sandbox.add_program("claude", PLAN)
    monkeypatch.chdir(sandbox.bin)
    monkeypatch.setenv("PATH", ".")
    assert choose_backend("auto") is None


def test_choosing_imports_nothing_slow():
    code = (
        "import sys; from dreamhooks._models.choice import choose_backend;"
        "print(choose_backend('auto', api_key='k').name, *{'anthropic', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["api"]
