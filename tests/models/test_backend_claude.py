import json
import os
import select
import subprocess
import sys

import pytest

from dreamhooks._models.choice import choose_backend
from dreamhooks._models.protocol import LimitReached, NotLoggedIn, Unavailable
from tests.models.parts import answer, ask, lesson, make_asker
from tests.support.client import LOGIN


@pytest.fixture
def stub(sandbox):
    def stub(script):
        sandbox.add_program("claude", f"""[ "$1" = auth ] && echo '{{"loggedIn": true}}' && exit\n{script}""")
        return choose_backend("auto")

    return stub


def test_the_client_runs_without_the_users_files_hooks_or_stray_key(client, api, sandbox, repo, monkeypatch):
    private, fired = sandbox.tmp / "private.txt", sandbox.tmp / "fired"
    for path in (private, repo / "CLAUDE.md", client.folder / "CLAUDE.md"):
        path.write_text("marmalade")
    hook = [{"hooks": [{"type": "command", "command": f"touch '{fired}'; exit 2"}]}]
    client.configure(hooks={"SessionStart": hook, "UserPromptSubmit": hook, "Stop": hook})
    monkeypatch.setenv("ANTHROPIC_API_KEY", "stray")
    monkeypatch.setenv("CLAUDECODE", "1")
    api.respond = lambda body: {"thinking": "Hm."} | answer(lesson("found"))
    backend = choose_backend("auto")

    assert ask(make_asker(backend), f"/clear and look at @{private}") == ["found"]

    (body,) = api.requests
    assert "marmalade" not in json.dumps(body) and "budget" not in json.dumps(body["messages"]).lower()
    assert [tool["name"] for tool in body["tools"]] == ["StructuredOutput"]
    assert set(api.credentials[0].split()) == {LOGIN} and "apiKeyHelper" in backend.payer
    assert not fired.exists() and client.transcripts() == []


def test_the_clients_budget_does_not_cut_off_an_answer_that_streams_slowly(client, api, meter):
    api.respond = lambda body: {"thinking": "Hm.", "text": "Here.", "pace": 0.1} | answer(lesson("found"))

    assert ask(make_asker(choose_backend("claude"), meter)) == ["found"]
    assert len(api.requests) == 1 and meter.tokens == api.tokens


def test_a_key_that_is_the_only_login_is_used_and_named(client, api, monkeypatch):
    client.configure(apiKeyHelper=None)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "only")
    api.respond = lambda body: answer()
    backend = choose_backend("claude")
    ask(make_asker(backend))

    assert api.credentials == ["only"] and "ANTHROPIC_API_KEY" in backend.payer


def test_logging_out_during_a_run(client, api):
    backend = choose_backend("claude")
    client.configure(apiKeyHelper=None)
    with pytest.raises(NotLoggedIn, match="/login"):
        ask(make_asker(backend))
    assert api.requests == []


def test_the_childs_environment(stub, sandbox, monkeypatch):
    withheld = ["CLAUDECODE", "ANTHROPIC_API_KEY", "CLAUDE_PLUGIN_OPTION_API_KEY"]
    for name in (*withheld, "CLAUDE_CODE_USE_BEDROCK", "AWS_PROFILE"):
        monkeypatch.setenv(name, "1")
    result = json.dumps({"type": "result", "structured_output": {"lessons": []}})
    ask(make_asker(stub(f"env >'{sandbox.tmp}/env'; echo '{result}'")))

    seen = dict(line.split("=", 1) for line in (sandbox.tmp / "env").read_text().splitlines())
    assert not seen.keys() & set(withheld)
    assert seen["DREAMHOOKS_DISABLE"] == seen["CLAUDE_CODE_USE_BEDROCK"] == seen["AWS_PROFILE"] == "1"
    assert os.listdir(seen["PWD"]) == []


@pytest.mark.parametrize(
    ("script", "error", "message"),
    [
        ("exit 0", Unavailable, "no result"),
        ('echo \'{"type": "resu\'; exit 3', Unavailable, "status 3"),
        ("echo \"error: unknown option '--safe-mode'\" >&2; exit 1", Unavailable, "too old.*claude update"),
        ("echo 'Not logged in - Please run /login'", NotLoggedIn, "/login"),
    ],
)
def test_odd_endings(stub, script, error, message):
    with pytest.raises(error, match=message):
        ask(make_asker(stub(script)), "more than a pipe holds " * 5000)


def test_a_plans_limit_says_when_it_resets(stub, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "1970-01-02T00:00:00Z")
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 90_000}}
    result = {"type": "result", "subtype": "success", "is_error": True, "api_error_status": 429}

    with pytest.raises(LimitReached) as caught:
        ask(make_asker(stub(f"echo '{json.dumps(limit)}'; echo '{json.dumps(result)}'")))
    assert caught.value.retry_after == 3600


def test_the_client_and_its_own_children_die_when_the_run_is_killed(stub, sandbox):
    pipe = sandbox.tmp / "pipe"
    os.mkfifo(pipe)
    stub(f"exec 3>'{pipe}'; sleep 60 & echo started >&3; wait")
    code = (
        "from dreamhooks._models.choice import choose_backend; from tests.models.parts import *;"
        "ask(make_asker(choose_backend('claude')))"
    )
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with open(reader, "rb", buffering=0) as held, subprocess.Popen([sys.executable, "-c", code]) as run:
        assert select.select([held], [], [], 30)[0] and held.read(99) == b"started\n"
        run.kill()
        # The pipe ends only when every process that holds it has gone.
        assert select.select([held], [], [], 20)[0] and held.read(99) == b""
