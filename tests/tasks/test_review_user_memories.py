import json
import re

import pytest

from dreamhooks._actions.actor import Actor
from dreamhooks._actions.submit import OpenRun, submit
from dreamhooks._cli.app import execute
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.clock import now
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._dreamer.run import RunRequest, open_run
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._store.batches import Batched, put_batched
from dreamhooks._store.profile import PROFILE_HOME
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import open_user_store, set_backoff
from dreamhooks._tasks.task import Options
from tests.support.dreaming import ScriptedModel, make_memory, run_task, stored_memories
from tests.support.notes import brief, output
from tests.support.sandbox import make_repo
from tests.support.transcripts import Session

TASK = "review-user-memories"
WORDS = "could you sketch the approach before touching anything"
OBSERVED, TRAIT = "Asks for an outline up front", "Wants a plan before any edit"


@pytest.fixture(autouse=True)
def scheduled(repo):
    output("config", "set", f"tasks.{TASK}.schedule", "0 3 * * *")


def observe(folder, *sessions, quote=WORDS, **request):
    answer = {"lessons": [], "withdrawn": [], "friction": []}
    answer["observations"] = [{"quote": quote, "text": OBSERVED}]
    model = ScriptedModel(Extraction=answer, ExtractionWithObservations=answer)
    paths = [str(session.write()) for session in sessions]
    return run_task(folder, "extract", model, transcripts=paths, **request)


def session(folder, day=1):
    return Session(folder, start=f"2026-03-{day:02}T09:00:00Z").user(WORDS).agent("Here is my own outline.")


def grouping(text=TRAIT, **fields):
    def answer(material):
        numbers = re.findall(r"(?m)^(\d+)\. ", material.partition("<observations>")[2])
        return {"groups": [{"observations": list(map(int, numbers)), "text": text, **fields}]}

    return ScriptedModel(Grouping=answer)


def profile():
    return json.loads(output("profile", "--json"))


def learn(repo):
    sessions = [session(repo, day) for day in (1, 2, 3)]
    observe(repo, *sessions)
    run_task(repo, TASK, grouping())
    assert TRAIT in brief()
    return sessions


def test_three_sessions_across_projects_reach_every_brief(repo, tmp_path, monkeypatch):
    other, untouched = make_repo(tmp_path / "other"), make_repo(tmp_path / "untouched")
    monkeypatch.chdir(untouched)
    model = grouping()
    observe(repo, session(repo, 1), session(repo, 2))
    run_task(repo, TASK, model)
    assert not model.requests
    assert "user-profile" not in brief()
    observe(other, session(other, 3))
    assert run_task(other, TASK, model).digest() == "profiled 1"
    assert f"<user-profile>\n- {TRAIT}\n</user-profile>" in brief()
    for folder in (repo, other):
        assert run_task(folder, TASK, model).having("applied") == []
        assert stored_memories(folder, None) == []
    assert len(model.requests) == 1


def test_forks_and_repeats_are_one_session_whatever_the_model_says(repo):
    first = session(repo, 1)
    observe(repo, first)
    observe(repo, first.fork().user(f"Again, {WORDS}").agent("Another outline."), session(repo, 2))
    assert len(profile()["observations"]) == 3
    observe(repo, session(repo, 3))
    run_task(repo, TASK, ScriptedModel(Grouping={"groups": [{"observations": [1, 2, 3], "text": TRAIT}]}))
    assert profile()["traits"] == []


def test_nothing_is_collected_unscheduled_or_from_the_agents_words(repo):
    assert observe(repo, session(repo), quote="Here is my own outline").having("refuted")
    output("config", "set", f"tasks.{TASK}.schedule", "")
    observe(repo, session(repo, 2))
    assert profile()["observations"] == []


@pytest.mark.parametrize(
    "answer",
    [
        "no JSON",
        {"groups": [{"observations": [1, 2, 3, 4], "text": TRAIT}]},
        {"groups": [{"observations": [1], "text": TRAIT, "same_as": 1}]},
        KeyboardInterrupt(),
    ],
)
def test_a_bad_answer_or_an_interruption_changes_nothing_and_the_next_run_resumes(repo, answer):
    observe(repo, *(session(repo, day) for day in (1, 2, 3)))
    before = profile()
    run_task(repo, TASK, ScriptedModel(Grouping=answer))
    assert profile() == before
    run_task(repo, TASK, grouping())
    assert TRAIT in brief()


def test_a_trait_is_confirmed_and_then_replaced_by_a_later_habit(repo):
    learn(repo)
    observe(repo, session(repo, 4))
    run_task(repo, TASK, grouping("Likes outlines", same_as=1))
    assert [(t["text"], t["witnesses"]) for t in profile()["traits"]] == [(TRAIT, 4)]
    observe(repo, *(session(repo, day) for day in (5, 6, 7)))
    run_task(repo, TASK, grouping("Wants edits with no plan", contradicts=1))
    assert [t["text"] for t in profile()["traits"]] == ["Wants edits with no plan"]


def test_undo_restores_and_no_project_learns_it_again_unprompted(repo, tmp_path):
    learn(repo)
    output("undo")
    assert TRAIT not in brief()
    assert len(profile()["observations"]) == 3
    model = grouping()
    run_task(make_repo(tmp_path / "other"), TASK, model)
    assert not model.requests
    output("undo")
    assert profile()["observations"] == []


def test_a_dream_can_be_undone_after_its_observations_became_a_trait(repo):
    learn(repo)
    output("undo", "1")
    assert TRAIT in brief()


def test_a_trait_can_wait_for_review(repo):
    output("config", "set", "review_everything", "true")
    observe(repo, *(session(repo, day) for day in (1, 2, 3)))
    run_task(repo, TASK, grouping())
    assert TRAIT not in brief()
    assert f"+{TRAIT}" in output("review")
    output("apply", "1")
    assert TRAIT in brief()


def test_a_dry_run_leaves_the_user_store_alone(repo):
    project = find_project(str(repo))
    change = Change("profiled", ("key",), edits=(Edit(None, make_memory(TRAIT, home=PROFILE_HOME)),))
    for dry_run in (True, False):
        with open_run(project, load_settings(project), RunRequest("test", [], dry_run=dry_run)) as context:
            submitted = submit(project, [change], Actor("task", TASK), OpenRun(context.db, context.run))
        assert submitted.sole_outcome().action == "applied"
        assert len(profile()["traits"]) == (0 if dry_run else 1)


def test_a_receipt_does_not_outdate_the_cached_brief(repo):
    learn(repo)
    project = find_project(str(repo))
    draft = load_draft(project, load_settings(project))
    with open_user_store(write=True) as user:
        set_backoff(user, "api", 60)
    assert load_draft(project, load_settings(project))["made_at"] == draft["made_at"]


@pytest.mark.parametrize("by_id", [False, True])
def test_erasing_leaves_no_copy_and_the_same_sessions_teach_nothing(repo, tmp_path, sandbox, by_id):
    other = make_repo(tmp_path / "other")
    observe(other, session(other, 9))
    observe(other, session(other, 10), quote="words that were never said")
    sessions = learn(repo)
    with open_store(find_project(str(other)), write=True) as db:
        answer = json.dumps({"observations": [{"text": OBSERVED}]})
        put_batched(db, Batched("unused", "batch", 1, "model", now(), answer))

    def copies():
        files = (path for path in sandbox.state.rglob("*") if path.is_file())
        return [path for path in files if re.search(f"{TRAIT}|{OBSERVED}".encode(), path.read_bytes())]

    assert len(copies()) >= 5
    output("profile", "erase", profile()["traits"][0]["id"] if by_id else "--all")
    assert copies() == []
    assert TRAIT not in brief()
    assert observe(repo, *sessions, options=Options(force=True)).spent.calls == 3
    assert profile()["observations"] == []
    observe(repo, session(repo, 11))
    assert len(profile()["observations"]) == 1


def test_only_the_user_erases(repo, monkeypatch):
    learn(repo)
    assert execute(["profile", "erase"]) == 2
    monkeypatch.setenv("CLAUDECODE", "1")
    assert execute(["profile", "erase", "--all"]) == 1
    assert TRAIT in brief()
