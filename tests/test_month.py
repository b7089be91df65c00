"""benchmarks/month.py in small: real hooks and detached runs, on built transcripts."""

import time

import pytest

from benchmarks._month_model import busy_model
from benchmarks._month_world import World
from benchmarks.month import Month, kill_runs
from tests.support.transcripts import Session

BUDGET = 13_500


@pytest.fixture(autouse=True)
def stand_in(api, monkeypatch):
    for name in ("DREAMHOOKS_NOW", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "")  # so that what the world sets is taken back
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    busy_model(api)
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def transcripts(tmp_path):
    subjects = ("invoices", "refunds", "coupons", "receipts", "vouchers", "tariffs", "deposits", "parcels")
    sessions = (Session("/elsewhere").user(f"The {name} belong in their own module") for name in subjects)
    return [session.agent("Moved.").write(tmp_path / "arriving") for session in sessions]


def test_some_days_keep_to_the_schedules_and_the_budget(sandbox, repo, api, transcripts):
    month = Month(World(sandbox, repo, BUDGET), api, BUDGET)
    month.live(transcripts, days=5)

    assert month.faults == []
    assert any(is_bound for _, _, is_bound in month.days)


def test_a_killed_run_is_resumed_by_the_next_hook(sandbox, repo, api, transcripts):
    faults, _ = kill_runs(World(sandbox, repo, 10**7), api, transcripts[:2], kills=2)

    assert faults == []
