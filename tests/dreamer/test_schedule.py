import os
import re
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from dreamhooks._core.clock import parse_time, rfc3339
from dreamhooks._core.project import find_project
from dreamhooks._dreamer.lease import is_wanted, lease
from dreamhooks._dreamer.schedule import next_instant
from tests.support.commands import briefing, hook, state_path
from tests.support.sandbox import LAUNCHER, make_repo
from tests.support.transcripts import Session

SAID, CENTS = "the till works in whole cents", "Store prices as integer cents."


@pytest.fixture
def at(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    yield lambda moment: monkeypatch.setenv("DREAMHOOKS_NOW", f"2026-03-{moment}:00Z")
    monkeypatch.undo()
    time.tzset()


def talk(repo, said=SAID, start="2026-03-01T09:00:00Z"):
    session = (
        Session(repo, start=start)
        .user(f"Work on {start}")
        .agent("I used a float.")
        .user(said)
        .agent("Changed.")
    )
    session.write()
    return session


def due_tasks(dh, code=0):
    return {task["task"]: task["state"] for task in dh.json("run", "--due", code=code)["tasks"]}


def scheduled_starts():
    return len(state_path("starts").read_text().split()) if state_path("starts").exists() else 0


@pytest.mark.parametrize(
    ("cron", "after", "instants"),
    [
        ("30 2 * * *", "2026-03-28T12:00:00Z", ["2026-03-29T01:30:00Z", "2026-03-30T00:30:00Z"]),
        ("30 2 * * *", "2026-10-24T12:00:00Z", ["2026-10-25T00:30:00Z", "2026-10-26T01:30:00Z"]),
        ("0 4 * * 0", "2026-03-20T00:00:00Z", ["2026-03-22T03:00:00Z", "2026-03-29T02:00:00Z"]),
    ],
)
def test_instants_are_local_and_fire_once_across_daylight_saving(at, monkeypatch, cron, after, instants):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    first = next_instant(cron, parse_time(after))

    assert [rfc3339(first), rfc3339(next_instant(cron, first))] == instants


def test_a_task_is_due_once_an_instant_has_passed_and_missed_ones_collapse(dh, at):
    at("02T12:00")
    assert "maintain-docs" not in due_tasks(dh)
    at("03T02:59")
    assert "verify" not in due_tasks(dh)
    at("03T03:00")
    assert {"verify", "curate"} & due_tasks(dh).keys() == {"verify"}
    at("20T12:00")
    assert {"verify", "curate"} <= due_tasks(dh).keys()
    assert due_tasks(dh) == {}

    at("04T12:00")  # the clock jumps back
    assert "verify" in due_tasks(dh)
    assert due_tasks(dh) == {}
    verify = next(task for task in dh.json("schedule")["tasks"] if task["task"] == "verify")
    assert (verify["last"], verify["next"]) == ("2026-03-04T12:00:00Z", "2026-03-05T03:00:00Z")


def test_faulty_settings_are_named_and_the_other_tasks_run(dh, sandbox):
    sandbox.state.mkdir(exist_ok=True)
    (sandbox.state / "config.toml").write_text(
        '[tasks]\nverify.schedule = "61 3 * * *"\nverfy.model = "x"\n'
        'curate.schedule = ""\nextract.timeout_minutes = "9"\n'
    )
    result = dh("run", "--due", "--json")

    assert re.findall(r"config.toml: (\S+)", result.err) == [
        "tasks.extract.timeout_minutes",
        "tasks.verify.schedule",
        "There",
    ]
    assert "Did you mean verify?" in result.err
    assert re.findall(r'"task": "(extract|verify|curate)"', result.out) == ["extract"]
    assert [task["task"] for task in dh.json("run", "curate")["tasks"]] == ["curate"]


def test_without_consent_only_rules_run_and_with_it_the_next_hook_starts_the_rest(dh, repo, model, sandbox):
    dh("dream")
    model.teach(SAID, CENTS)
    hook("SessionEnd", talk(repo).user("Always use pnpm in this repo."))
    sandbox.wait_for_background()
    assert dh.texts() == ["Always use pnpm in this repo."]
    assert model.api.requests == []

    dh("config", "set", "consent", "true")
    hook("SessionStart")
    sandbox.wait_for_background()
    start = hook("SessionStart")
    assert CENTS in start["hookSpecificOutput"]["additionalContext"]
    assert "dreamhooks: A dream learned 1" in start["systemMessage"]
    assert "A dream" not in hook("SessionStart").get("systemMessage", "")


def test_nothing_starts_before_the_first_dream_or_consent(repo):
    hook("SessionEnd", talk(repo))
    hook("SessionStart")

    assert scheduled_starts() == 0


def test_a_live_session_waits_until_it_is_idle_and_friction_makes_the_retrospective_due(dh, repo, model, at):
    dh("config", "set", "consent", "true")
    at("01T08:00")
    due_tasks(dh)
    session = talk(repo, "No, that's wrong, I told you already")
    hook("UserPromptSubmit", session, prompt="No, that's wrong, I told you already")

    at("01T09:05")
    due_tasks(dh)
    assert model.api.requests == []
    at("01T09:30")
    assert due_tasks(dh)["retrospective"] == "done"
    assert len(model.materials("Extraction")) == 1
    at("01T09:45")
    assert "retrospective" not in due_tasks(dh)


def test_an_input_that_keeps_failing_is_set_aside_and_reported(dh, repo, model, at):
    dh("config", "set", "consent", "true")
    talk(repo)
    model.failure = {"text": "No.", "stop_reason": "refusal"}
    for hour in (12, 13, 14):
        at(f"01T{hour}:00")
        assert due_tasks(dh, code=1)["extract"] == "failed"
        at(f"01T{hour}:30")
        assert "extract" not in due_tasks(dh)
    assert "Failed: extract" in dh("brief").out

    at("01T15:00")
    assert "1 session part kept failing" in dh("run", "--due").out
    assert len(model.api.requests) == 3
    model.failure = None
    dh("run", "extract")
    assert dh.json("status")["windows"]["waiting"] == 0


def test_overdue_work_comes_before_the_learnings(dh, repo, at):
    dh("config", "set", "consent", "true")
    dh.remember(CENTS)
    at("01T08:00")
    due_tasks(dh)
    talk(repo)
    at("01T12:00")
    due_tasks(dh)  # there is no model
    assert "Overdue" not in dh("brief").out

    at("05T12:00")
    brief = dh("brief").out
    assert re.search("Overdue since 2026-03-01: .*extract", brief).start() < brief.index(CENTS)


def test_twenty_sessions_starting_together_cause_one_run(dh, repo, sandbox, at):
    at("02T12:00")
    dh("dream")
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda number: hook("SessionStart", session_id=f"s{number}"), range(20)))
    sandbox.wait_for_background()

    assert scheduled_starts() == 1


def test_a_client_that_fires_our_hooks_again_cannot_multiply_runs(dh, repo, sandbox):
    payload = f'{{"hook_event_name": "SessionEnd", "session_id": "s$$", "transcript_path": "/gone", "cwd": "{repo}"}}'
    kept = " ".join(
        f"{name}='{os.environ[name]}'"
        for name in ("PATH", "HOME", "DREAMHOOKS_HOME", "DREAMHOOKS_ENVIRONMENT")
    )
    sandbox.add_program(
        "claude",
        f"""[ "$1" != auth ] || {{ echo '{{"loggedIn": true, "authMethod": "claude.ai"}}'; exit; }}
        echo called >> {sandbox.tmp}/calls
        env -i {kept} {LAUNCHER} hook SessionEnd <<EOF\n{payload}\nEOF""",
    )
    dh("config", "set", "consent", "true")
    hook("SessionEnd", talk(repo))
    sandbox.wait_for_background()

    assert scheduled_starts() == 1
    assert 1 <= len((sandbox.tmp / "calls").read_text().split()) <= 3


def test_starts_are_capped_by_the_hour(dh, repo, at):
    at("02T12:00")
    dh("dream")
    second = int(datetime.fromisoformat("2026-03-02T11:30:00Z").timestamp())
    state_path("starts").write_text(f"{second} " * 20)
    hook("SessionEnd", talk(repo))
    assert scheduled_starts() == 20

    at("02T12:31")
    hook("SessionEnd", talk(repo))
    assert scheduled_starts() == 1


@pytest.mark.parametrize("call", [1, 2, 3])
def test_after_kill_9_the_next_hook_resumes_unaided(dh, repo, model, sandbox, call):
    dh("config", "set", "consent", "true")
    talk(repo)
    talk(repo, start="2026-03-02T09:00:00Z")
    talk(repo, "prices have no fractions", start="2026-03-03T09:00:00Z")
    model.teach(SAID, CENTS)

    def respond(body):
        if len(model.api.requests) == call:
            run.kill()
        return model.respond(body)

    model.api.respond = respond
    run = subprocess.Popen([LAUNCHER, "run", "--due"], stdout=subprocess.DEVNULL)
    assert run.wait() == -signal.SIGKILL
    hook("SessionStart")
    sandbox.wait_for_background()

    assert len(model.materials("Extraction")) == 4  # only the call in flight is made twice
    assert [(m["text"], m["trust"]) for m in dh.memories()] == [(CENTS, "confirmed")]
    assert dh.json("log", 1)["runs"][0]["state"] == "interrupted"


def test_a_background_run_gives_way_to_one_by_hand(dh, repo, model):
    dh("config", "set", "consent", "true")
    for day in (1, 2, 3):
        talk(repo, start=f"2026-03-0{day}T09:00:00Z")
    is_asking = threading.Event()

    def respond(body):
        while len(model.api.requests) == 1 and not is_wanted(find_project(str(repo)), "memory"):
            is_asking.set()
            time.sleep(0.05)
        return model.respond(body)

    model.api.respond = respond
    with subprocess.Popen([LAUNCHER, "run", "--due"], stdout=subprocess.DEVNULL):
        assert is_asking.wait(120)
        by_hand = dh.json("run", "extract")

    assert by_hand["spent"]["calls"] == 2
    assert len(model.materials("Extraction")) == 3


def test_notes_and_documents_do_not_wait_for_the_memory_lease(dh, repo):
    with lease(find_project(str(repo)), 0):
        assert dh.json("run", "evaluate-smart-notes")["state"] == "done"
        assert "already running" not in dh("run", "maintain-docs").out
        assert briefing() == ""


def test_the_timers_command_serves_every_known_project(dh, repo, tmp_path, monkeypatch):
    for folder in (repo, make_repo(tmp_path / "other")):
        monkeypatch.chdir(folder)
        dh("dream")
        talk(folder, f"Always use {folder.name}-cli in this repo.")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DREAMHOOKS_NOW", rfc3339(time.time() + 3600))

    assert len(dh.json("run", "--due", "--everywhere")["runs"]) == 2
    monkeypatch.chdir(repo)
    assert dh.texts() == ["Always use shop-cli in this repo."]
