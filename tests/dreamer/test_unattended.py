"""Ways in which a run that nobody watches could spend what the user did not mean it to."""

import json
import os

import pytest

from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._dreamer import background, runner
from dreamhooks._hooks.background import open_background_lock, take_lock
from dreamhooks._models.backend_api import ApiBackend
from dreamhooks._models.failures import timed_out
from dreamhooks._models.protocol import LimitReached
from dreamhooks._setup.configuring import change_setting
from dreamhooks._store.next_run import is_due
from tests.dreamer.test_spending import history, pages
from tests.support.commands import hook, state_path
from tests.support.transcripts import Session


@pytest.fixture
def at(dh, monkeypatch):
    dh("config", "set", "consent", "true")
    return lambda clock: monkeypatch.setenv("DREAMHOOKS_NOW", f"2026-03-02T{clock}:00Z")


@pytest.mark.parametrize("setting", [("consent", "false"), ("budget.daily_tokens", "0"), ("backend", "none")])
@pytest.mark.parametrize("needs_repair", [False, True])
def test_a_change_of_mind_holds_from_the_next_request(dh, repo, model, at, setting, needs_repair):
    history(repo, 4)

    def respond(body):
        change_setting(*setting, None)
        return {"text": "no JSON"} if needs_repair else model.respond(body)

    model.api.respond = respond
    dh("run", "--due")

    assert len(model.api.requests) == 1


def test_a_run_goes_on_under_new_settings_and_forces_nothing_twice(dh, repo, model):
    history(repo, 3)

    def respond(body):
        change_setting("brief.max_bytes", "4000", None)
        return model.respond(body)

    model.api.respond = respond
    dh("dream", "--backlog", "--detached", "--force")

    assert sorted(pages(model)) == [0, 1, 2]


def test_a_backlog_run_that_starts_again_keeps_to_its_limit(dh, repo, model):
    history(repo, 6)

    def respond(body):
        change_setting("brief.max_bytes", "4000", None)
        if len(model.api.requests) == 1:
            Session(repo).user("Build page 9 of the shop").agent("Built.").write()
        return model.respond(body)

    model.api.respond = respond
    dh("dream", "--backlog", "--detached", "--limit", 2)
    assert pages(model) == [5, 4]

    dh("dream")
    assert pages(model) == [5, 4, 9, 3, 2, 1, 0]


def test_an_unreadable_no_is_not_a_yes(dh, repo, model, sandbox):
    history(repo, 1)
    sandbox.state.mkdir(exist_ok=True)
    (sandbox.state / "config.toml").write_text(f"consent = true\n[projects.'{repo}']\nconsent = 'false'\n")
    dh("run", "--due")

    assert model.api.requests == []


@pytest.mark.parametrize("has_stray_key", [True, False])
def test_an_expired_login_is_said_and_moves_the_bill_to_nobody(
    dh, repo, model, at, sandbox, monkeypatch, has_stray_key
):
    def log_in(state):
        result = {"type": "result", "structured_output": {"lessons": [], "withdrawn": [], "friction": []}}
        status = {"loggedIn": state, "authMethod": "claude.ai"}
        script = f"""[ "$1" = auth ] && echo '{json.dumps(status)}' || echo '{json.dumps(result)}'"""
        sandbox.add_program("claude", script)

    log_in(True)
    history(repo, 1)
    dh("run", "extract")
    log_in(False)
    if not has_stray_key:
        monkeypatch.delenv("ANTHROPIC_API_KEY")
    history(repo, 1)
    for clock in ("12:00", "14:00"):
        at(clock)
        dh("run", "--due", code=1)

    assert model.api.requests == []
    assert "/login" in hook("SessionStart")["systemMessage"]

    dh(*(["run", "extract"] if has_stray_key else ["config", "set", "backend", "none"]))
    history(repo, 1)
    at("16:00")
    dh("run", "--due")
    assert len(pages(model)) == 2 * has_stray_key


def test_a_call_that_outlasts_its_task_is_not_paid_for_again_and_again(dh, repo, model, at, monkeypatch):
    history(repo, 1)
    at("11:00")
    dh("run", "extract", "--backend", "none")
    clock = type("Clock", (), {"offset": 0, "real": staticmethod(runner.time.monotonic)})
    clock.monotonic = staticmethod(lambda: clock.real() + clock.offset)
    monkeypatch.setattr(runner, "time", clock)

    def time_out(backend, request):
        clock.offset += 1200
        raise timed_out(request.timeout)

    monkeypatch.setattr(ApiBackend, "complete", time_out)
    for hour in range(12, 17):
        at(f"{hour}:00")
        dh("run", "--due", code=int(hour < 15))

    assert dh.json("status")["spending"]["today"]["calls"] == 3


def test_an_input_that_the_server_rejects_does_not_block_the_rest(dh, repo, model, at):
    history(repo, 3)
    model.api.respond = lambda body: {"status": 400} if "page 2" in json.dumps(body) else model.respond(body)
    for clock in ("12:00", "13:00"):
        at(clock)
        dh("run", "--due", code=1)

    assert dh.json("status")["windows"]["waiting"] == 1


def test_a_run_that_cannot_start_is_not_started_again_at_every_turn(dh, repo, sandbox, at):
    (sandbox.state / "config.toml").write_text('consent = true\nbudget.daily_tokens = "few"\n')
    project = find_project(str(repo))
    at("12:00")
    dh("run", "--due", code=1)

    assert not is_due(project, load_settings(project))
    at("13:00")
    assert is_due(project, load_settings(project))


@pytest.mark.skipif(os.name != "posix", reason="the lock is flock")
def test_the_timer_leaves_a_project_to_the_run_that_is_at_work(dh, repo):
    dh("dream")
    lock = open_background_lock(find_project(str(repo)))
    assert take_lock(lock)
    assert background.run_due_everywhere() == []
    os.close(lock)
    assert len(background.run_due_everywhere()) == 1
    assert state_path("next-run").exists()


def test_a_batched_answer_is_paid_for_once(dh, repo, model):
    """Although the model is changed meanwhile, and a lesson of the first window is merged away."""
    known, same = "Store prices as integer cents.", "Keep prices in whole cents."
    dh.remember(known)
    session = Session(repo).user("the till works in whole cents").agent("Changed.")
    for number in range(60):
        session.user(f"Build page {number} of the shop, " + "with a list and a form, " * 25).agent("Built.")
    session.write()
    dh("run", "extract", "--backend", "none")
    windows = dh.json("status")["windows"]["waiting"]
    model.teach("the till works in whole cents", same)
    model.relations.append(("same", same, known))
    dh("config", "set", "batches", "true")
    dh("dream", "--backlog", "--wait")
    dh("config", "set", "model", "claude-haiku-4-5")
    model.api.batches_have_ended = True
    for _ in range(2 * windows):
        dh("run", "extract")

    assert (dh.json("status")["windows"]["waiting"], dh.texts()) == (0, [known])
    assert sum(map(len, model.api.batches.values())) == windows > 1
    assert model.materials("Extraction") == []


def test_a_limit_on_a_batch_backs_off_and_costs_nothing(dh, repo, model, monkeypatch):
    def refuse(backend, requests):
        raise LimitReached("A limit was reached.")

    monkeypatch.setattr(ApiBackend, "submit", refuse)
    history(repo, 2)
    dh("config", "set", "batches", "true")
    dh("dream", "--backlog", "--wait", code=1)

    assert "paused until" in dh("run", "extract").out
    assert dh.json("status")["spending"]["today"]["tokens"] == 0
