import json
import re
import time
from unittest import mock

import pytest

from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._dreamer.context import RunRequest
from dreamhooks._dreamer.model_access import ModelAccess
from dreamhooks._dreamer.run import run_tasks
from dreamhooks._dreamer.worker import batch_seconds
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import open_user_store
from dreamhooks._tasks.task import find_task
from tests.support.commands import hook, slash
from tests.support.dreaming import ScriptedModel, make_memory, store_memories
from tests.support.tending import labels_in
from tests.support.transcripts import Session


def history(repo, count):
    sessions = [Session(repo, start=f"2026-03-01T{n // 60:02}:{n % 60:02}:00Z") for n in range(count)]
    for number, session in enumerate(sessions):
        session.user(f"Build page {number} of the shop").agent("Built.").write()
    return sessions


def pages(model):
    return [int(re.search(r"page (\d+)", text)[1]) for text in model.materials("Extraction")]


def test_a_large_history_waits_until_the_user_asks(dh, repo, model):
    history(repo, 25)
    out = dh("dream").out
    assert pages(model) == list(range(24, 4, -1))
    assert re.search(
        r"Backlog: 5 older sessions, about [\d,]+ tokens \(.*\$[\d.]+ at list price\), paid by your Anthropic API key",
        out,
    )
    assert "config set consent true" in out

    assert "consent" not in dh("dream").out
    assert len(pages(model)) == 20
    dh("run", "extract")
    dh("dream", "--limit", 2)
    assert pages(model)[20:] == [4, 3]


def test_the_backlog_is_taken_by_a_detached_run(dh, repo, model):
    history(repo, 3)
    model.teach("Build page 0", "The shop has numbered pages.", kind="fact")
    dh("dream", "--limit", 1)

    assert "in the background" in slash("--backlog")
    give_up = time.monotonic() + 120
    while (
        dh.json("log")["runs"][0]["digest"] != "learned 1" or dh.json("log")["runs"][0]["state"] == "running"
    ):
        assert time.monotonic() < give_up
        time.sleep(0.2)
    assert pages(model) == [2, 1, 0]


def test_a_narrowed_first_dream_does_not_hand_the_history_to_unattended_runs(dh, repo, model, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T12:00:00Z")
    sessions = history(repo, 6)
    dh("config", "set", "dream.sessions", 2)
    dh("config", "set", "consent", "true")
    assert "No session matches" in dh("dream", "--session", "nosuch").out
    dh("dream", "--session", sessions[0].session_id)
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T14:00:00Z")
    dh("run", "--due")

    assert pages(model) == [0, 5, 4]


def test_windows_that_are_refused_do_not_block_the_others(dh, repo, model):
    history(repo, 5)
    refusal = {"text": "No.", "stop_reason": "refusal"}
    model.api.respond = lambda body: (
        refusal if re.search("page [234]", json.dumps(body)) else model.respond(body)
    )
    dh("run", "extract", code=1)
    dh("run", "extract", code=1)

    assert dh.json("status")["windows"]["waiting"] == 3


def test_friction_puts_a_session_first(dh, repo, model):
    oldest = history(repo, 3)[0]
    hook("UserPromptSubmit", oldest, prompt="No, that's wrong, I told you already", prompt_id="p")
    dh("dream", "--limit", 1)

    assert pages(model) == [0]


@pytest.mark.parametrize(("key", "cap"), [("daily_tokens", 14_000), ("daily_dollars", 0.003)])
def test_the_daily_budget_is_never_passed_and_status_equals_the_apis_count(
    dh, repo, model, monkeypatch, key, cap
):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T12:00:00Z")
    history(repo, 9)
    dh("config", "set", f"budget.{key}", cap)

    assert f"config set budget.{key}" in dh("run", "extract").out
    spent, calls = dh.json("status")["spending"]["today"], len(model.api.requests)
    assert 0 < calls < 9
    assert (spent["calls"], spent["tokens"]) == (calls, model.api.tokens)
    assert spent[key.removeprefix("daily_")] <= cap
    dh("run", "extract")
    assert len(model.api.requests) == calls

    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-03T12:00:00Z")
    dh("run", "extract")
    assert len(pages(model)) == len(set(pages(model))) > calls


def test_a_dream_over_500_transcripts_stops_at_the_cap(dh, repo, model):
    history(repo, 500)
    dh("config", "set", "budget.daily_tokens", 20_000)

    assert "config set budget.daily_tokens" in dh("dream", "--limit", 500).out
    spent, calls = dh.json("status")["spending"]["today"], len(model.api.requests)
    assert (spent["calls"], spent["tokens"]) == (calls, model.api.tokens)
    assert 0 < spent["tokens"] <= 20_000
    dh("dream", "--limit", 500)
    assert len(model.api.requests) == calls


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [
        ({"status": 401}, "ANTHROPIC_API_KEY"),
        ({"status": 429}, "--retry"),
        ({"text": "I cannot help.", "stop_reason": "refusal"}, "`dreamhooks "),
        ({"text": '{"lessons": [', "stop_reason": "max_tokens"}, "`dreamhooks "),
        ({"text": "Not logged in"}, "config set model"),
    ],
)
def test_a_failed_call_consumes_no_work_and_is_loud_once(dh, repo, model, failure, remedy):
    history(repo, 1)
    model.teach("Build page 0", "The shop has numbered pages.", kind="fact")
    model.failure = failure

    assert remedy in dh("run", "extract", code=1).out
    assert dh.json("status")["windows"]["waiting"] == 1
    message = hook("SessionStart")["systemMessage"]
    assert message.startswith("dreamhooks: The last dream stopped.")
    assert "`dreamhooks " not in message
    assert "stopped" not in hook("SessionStart").get("systemMessage", "")

    model.failure = None
    dh("run", "extract", "--retry")
    assert dh.texts() == ["The shop has numbered pages."]


def test_a_limit_stops_the_run_and_backs_off_across_runs(dh, repo, model, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T12:00:00Z")
    history(repo, 6)
    model.api.respond = lambda body: {"status": 429} if len(model.api.requests) == 3 else model.respond(body)

    dh("run", "extract", code=1)
    assert "paused until" in dh("run", "extract").out
    assert len(model.api.requests) == 3
    assert dh.json("status")["windows"]["waiting"] == 4

    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T12:06:00Z")
    dh("run", "extract")
    assert dh.json("status")["windows"]["waiting"] == 0


def test_three_identical_errors_trip_the_breaker(dh, repo, model):
    history(repo, 12)
    model.failure = {"text": "No.", "stop_reason": "refusal"}
    run = dh.json("dream", code=1)

    assert len(model.api.requests) == 3
    states = {task["task"]: task["state"] for task in dh.json("log", run["run"])["runs"][0]["tasks"]}
    assert (states["circuit-breaker"], states["extract"], states["consolidate"]) == (
        "failed",
        "failed",
        "skipped",
    )


def test_a_slash_command_stops_at_its_deadline_and_says_what_is_left(dh, repo, model):
    history(repo, 3)
    dh("config", "set", "dream.deadline_seconds", 5)
    model.api.respond = lambda body: model.respond(body) | {"delay": 60}

    out = slash("")
    assert "Left for later: reading 3 sessions" in out
    assert "Time ran out" in out
    assert dh.json("status")["last_run"]["state"] == "partial"


def test_each_task_can_have_its_own_model_and_falls_back(dh, repo, model):
    history(repo, 1)
    dh("config", "set", "model", "general")
    dh("config", "set", "tasks.extract.model", "retired")
    dh("config", "set", "fallback_models", "claude-haiku-4-5")
    model.api.respond = lambda body: {"status": 404} if body["model"] == "retired" else model.respond(body)
    dh("run", "extract")

    assert [body["model"] for body in model.api.requests] == ["retired", "claude-haiku-4-5"]


@pytest.mark.parametrize(("left", "batches", "seconds"), [(1200, 2, 600), (1200, 40, 240), (100, 3, 100)])
def test_a_batch_gets_four_minutes_or_its_share_within_the_time_left(left, batches, seconds):
    assert batch_seconds(left, batches) == seconds


def dollars_for_extraction():
    with open_user_store() as db:
        return db.execute("SELECT sum(dollars) FROM receipts WHERE task = 'extract'").fetchone()[0]


def test_the_backlog_goes_through_a_message_batch_at_half_price(dh, repo, model):
    history(repo, 4)
    dh("config", "set", "dream.sessions", 1)
    dh("run", "extract")
    direct = dollars_for_extraction()
    model.teach("Build page 0", "The shop has numbered pages.", kind="fact")
    dh("config", "set", "batches", "true")

    assert "Message Batch" in dh("dream", "--backlog", "--wait").out
    dh("run", "extract")
    assert [len(requests) for requests in model.api.batches.values()] == [3]
    assert pages(model) == [3]

    model.api.batches_have_ended = True
    model.api.respond = lambda body: (
        {"status": 500} if "page 1 " in json.dumps(body) and not pages(model)[1:] else model.respond(body)
    )
    dh("run", "extract")
    spent = dh.json("status")["spending"]["today"]
    assert pages(model) == [3, 1]  # the one that expired is asked directly
    assert dh.texts() == ["The shop has numbered pages."]
    assert spent["tokens"] == model.api.tokens
    assert dollars_for_extraction() == pytest.approx(direct * 3, rel=0.1)


def test_a_local_server_gets_one_call_at_a_time(dh, repo, model, monkeypatch):
    monkeypatch.setattr("dreamhooks._dreamer.runner.STAGGER_SECONDS", 0.01)
    history(repo, 3)
    dh("config", "set", "local.url", model.api.url)
    dh("config", "set", "local.model", "tiny")
    arrived_by_its_end = []

    def slowly(body):
        time.sleep(0.2)
        arrived_by_its_end.append(len(model.api.requests))
        return model.respond(body)

    model.api.respond = slowly
    dh("run", "extract")
    assert arrived_by_its_end == [1, 2, 3]


def test_with_thousands_of_memories_each_batch_is_saved_and_shown(dh, repo):
    store_memories(repo, *(make_memory(f"Queue q{n} drains into bucket b{n}.") for n in range(2000)))
    shown, saved = [], []

    def rate(material):
        with open_store(project) as db:
            saved.append(db.execute("SELECT count(*) FROM memories WHERE importance = 8").fetchone()[0])
        if len(saved) == 3:
            return KeyboardInterrupt()
        rating = {"importance": 8, "scope": "project", "shareable": False}
        return {"classifications": [{"memory": label, **rating} for label in labels_in(material)]}

    project, model = find_project(str(repo)), ScriptedModel(Classifications=rate)
    model.is_local = True  # one call at a time
    request = RunRequest("test", [find_task("classify-memories")])
    with mock.patch.object(ModelAccess, "_choose", return_value=model):
        run_tasks(project, load_settings(project), request, lambda *step: shown.append(step))

    assert saved[:3] == [0, 40, 80]
    assert ("classify-memories", 40, 2000) in shown
    assert dh.json("status")["tasks"]["classify-memories"] == {"state": "partial", "waiting": 1920}
