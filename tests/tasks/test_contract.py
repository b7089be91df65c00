"""What holds for every task. A new task fails here until tests/support/scenarios.py has a function of its name."""

import itertools
from unittest import mock

import pytest

from dreamhooks._actions import submit as door
from dreamhooks._actions.reviewing import apply_proposals
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._dreamer.context import RunRequest
from dreamhooks._dreamer.model_access import ModelAccess
from dreamhooks._dreamer.run import run_tasks
from dreamhooks._store.schema import open_store
from dreamhooks._store.undo import undo_run
from dreamhooks._tasks.task import Options, all_tasks
from tests.support import scenarios
from tests.support.dreaming import ScriptedModel
from tests.support.holdings import Backup, holdings

pytestmark = pytest.mark.parametrize("task", all_tasks(), ids=lambda task: task.name)

IDS = {
    "prompt",
    "memory",
    "lesson",
    "lessons",
    "number",
    "record",
    "entry",
    "evidence",
    "asked",
    "observations",
}
QUOTES = {"quote", "quotes", "old"}


class Trial:
    def __init__(self, task, repo, sandbox):
        self.task, self.repo, self.project = task, repo, find_project(str(repo))
        scenario = getattr(scenarios, task.name.replace("-", "_"), None)
        assert scenario, f"{task.name} has no scenario"
        self.answers = scenario(repo)
        self.before = self.state()
        self.restore = Backup(sandbox.root, repo).restore

    def state(self):
        return holdings(self.repo) | scenarios.derived(self.repo)

    def run(self, answers=None, **request):
        """Returns the report and the types of answer that were asked for."""
        host = next((each for each in all_tasks() if self.task.name in each.steps), self.task)
        model = ScriptedModel(**answers or self.answers)
        options = Options(force=host.name == "consolidate")  # it would wait for ten records
        with mock.patch.object(ModelAccess, "_choose", return_value=model):
            asked = RunRequest("test", [host], options=options, **request)
            report = run_tasks(self.project, load_settings(self.project), asked)
        assert "bug" not in report.run.problem
        return report, [each.schema["title"] for each in model.requests]

    def finish(self):
        report, _ = self.run()
        assert report.run.state == "done", report.tasks
        assert any(each.task == self.task.name and each.finished for each in report.tasks)
        after = self.state()
        assert after != self.before, report.entries
        return report, after

    def assert_idle(self):
        state = self.state()
        report, calls = self.run()
        assert (calls, report.having("applied"), report.having("proposed")) == ([], [], [])
        assert self.state() == state


@pytest.fixture
def trial(task, repo, sandbox, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2039-12-01T09:00:00Z")
    return Trial(task, repo, sandbox)


def spoiled(answer, fields, spoil, name=""):
    if isinstance(answer, dict):
        return {key: spoiled(value, fields, spoil, key) for key, value in answer.items()}
    if isinstance(answer, list):
        return [spoiled(item, fields, spoil, name) for item in answer]
    return spoil(answer) if name in fields else answer


def test_a_dry_run_a_rerun_and_a_run_after_undo_change_nothing(trial):
    assert trial.run(dry_run=True)[1] == []
    assert trial.state() == trial.before

    report, _ = trial.finish()
    trial.assert_idle()

    with open_store(trial.project, write=True) as db:
        if proposals := [int(entry.why) for entry in report.having("proposed")]:
            assert apply_proposals(find_project(str(trial.repo)), proposals, by_user=True)[1] == {}
            assert holdings(trial.repo) != {part: trial.before[part] for part in holdings(trial.repo)}
            undo_run(db, None)
        undo_run(db, report.run.id)
    for part, found in holdings(trial.repo).items():
        assert found == trial.before[part]
    trial.assert_idle()


def test_a_bad_answer_changes_nothing(trial):
    """Prose costs no work either. Without a model, a task that needs none does the same as with one."""
    _, expected = trial.finish()
    trial.restore()
    trial.run(dict.fromkeys(trial.answers, "I have looked at it, and all is well."))
    unanswered = trial.state()
    assert unanswered == (trial.before if trial.task.name not in scenarios.NEED_NO_MODEL else expected)
    trial.run()
    assert trial.state() == expected

    for answers in (
        spoiled(trial.answers, IDS, lambda given: given + 90 if isinstance(given, int) else f"{given}90"),
        spoiled(trial.answers, QUOTES, lambda _: "words that nobody ever wrote"),
    ):
        if answers != trial.answers:
            trial.restore()
            report, calls = trial.run(answers)
            assert calls
            assert (
                any(entry.task == trial.task.name for entry in report.having("refuted"))
                or trial.task.name in scenarios.NEED_NO_MODEL
            )
            assert trial.state() == unanswered


def test_a_run_that_is_interrupted_at_any_call_or_commit_ends_where_it_would_have(trial):
    _, expected = trial.finish()
    for moment in itertools.count(1):
        trial.restore()
        moments = itertools.count(1)

        def interrupting(act, moments=moments, moment=moment):
            def perhaps(*arguments):
                if next(moments) == moment:
                    raise KeyboardInterrupt
                return act(*arguments)

            return perhaps

        with (
            mock.patch.object(door, "finish_jobs", interrupting(door.finish_jobs)),
            mock.patch.object(ScriptedModel, "complete", interrupting(ScriptedModel.complete)),
        ):
            report, _ = trial.run()
        if report.run.state != "interrupted":
            break
        trial.run()
        assert trial.state() == expected, f"interrupted at moment {moment}"
    assert moment > 1
