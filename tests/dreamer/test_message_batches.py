"""A window that went out in a Message Batch is paid for once, and leaves nothing behind."""

import os
import subprocess
import threading

import pytest

from dreamhooks._core.project import find_project
from dreamhooks._dreamer import message_batches
from dreamhooks._store.batches import batched_requests
from dreamhooks._store.schema import open_store
from tests.dreamer.test_spending import history, pages
from tests.support.sandbox import LAUNCHER

LESSON = "The shop has numbered pages."


@pytest.fixture(autouse=True)
def backlog(dh, repo, model, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T12:00:00Z")
    history(repo, 3)
    model.teach("Build page 0", LESSON, kind="fact")
    dh("config", "set", "batches", "true")


def batch_sizes(model):
    return [len(requests) for requests in model.api.batches.values()]


def kept():
    with open_store(find_project(os.getcwd())) as db:
        return batched_requests(db)


def test_a_run_that_is_killed_while_submitting_pays_once(dh, model, monkeypatch):
    died = threading.Event()

    def kill_the_run():
        run.kill()
        died.set()

    model.api.on_batch = kill_the_run
    with subprocess.Popen([LAUNCHER, "dream", "--backlog", "--wait"], stdout=subprocess.DEVNULL) as run:
        assert died.wait(120)
    model.api.on_batch = lambda: None

    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T15:00:00Z")
    assert "Message Batch" in dh("run", "extract").out
    model.api.batches_have_ended = True
    dh("run", "extract")

    assert (batch_sizes(model), pages(model), dh.texts(), kept()) == ([3], [], [LESSON], [])
    assert dh.json("status")["spending"]["today"]["tokens"] == model.api.tokens


def test_a_batch_that_never_arrived_is_sent_again_after_a_while(dh, model, monkeypatch):
    model.api.on_batch = lambda: model.api.batches.clear() or 504
    dh("dream", "--backlog", "--wait", code=1)
    model.api.on_batch = lambda: None

    dh("run", "extract")
    assert batch_sizes(model) == []
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T12:11:00Z")
    dh("run", "extract")
    assert (batch_sizes(model), pages(model)) == ([3], [])


def test_a_server_without_batches_is_named_and_holds_nothing_up(dh, model):
    model.api.on_batch = lambda: 404
    assert "config set batches false" in dh("dream", "--backlog", "--wait", code=1).out
    dh("config", "set", "batches", "false")
    dh("run", "extract")
    assert dh.texts() == [LESSON]


def test_what_does_not_fit_goes_in_the_next_batch(dh, model, monkeypatch):
    monkeypatch.setattr(message_batches, "MOST_REQUESTS", 2)
    dh("dream", "--backlog", "--wait")
    dh("run", "extract")
    assert (batch_sizes(model), pages(model)) == ([2, 1], [])


def test_answers_that_nothing_asks_for_are_dropped_after_30_days(dh, model, monkeypatch):
    dh("dream", "--backlog", "--wait")
    model.api.batches_have_ended = True
    monkeypatch.setattr("dreamhooks._tasks.extract.INSTRUCTIONS", "The prompt of a later version.")
    dh("config", "set", "batches", "false")
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-10T12:00:00Z")
    dh("run", "extract")

    for day, left in (("04-08", 3), ("04-10", 0)):
        monkeypatch.setenv("DREAMHOOKS_NOW", f"2026-{day}T12:00:00Z")
        dh("run", "extract")
        assert len([each for each in kept() if each.answer]) == len(kept()) == left


def test_status_names_a_batch_that_is_out(dh, model):
    dh("dream", "--backlog", "--wait")

    assert dh.json("status")["batched_requests"] == sum(batch_sizes(model)) > 0
    assert "a later run collects" in " ".join(dh("status").out.split())
