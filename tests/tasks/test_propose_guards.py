import pytest

from dreamhooks._actions.actor import Actor
from dreamhooks._actions.gate import decide
from dreamhooks._core.change import Change, Edit, revise
from dreamhooks._core.project import find_project
from dreamhooks._guards.guard import Guard, with_guard
from dreamhooks._store.deliveries import log_delivery
from tests.support.dreaming import make_memory
from tests.support.transcripts import Session


def correct(repo, words, command="npm install zod", start="2026-03-01T09:00:00Z"):
    session = Session(repo, start=start).user("Add a schema").bash(command).user(words).agent("Sorry.")
    session.write()
    return session


def dream(dh):
    return dh.json("dream", "--backend", "none")["proposed"]


def test_a_second_correction_in_other_words_brings_a_proposal_with_its_replay(dh, repo):
    correct(repo, "No, always use pnpm, not npm")
    assert dream(dh) == []

    correct(repo, "I told you: pnpm, not npm!", "cd web && npm i")
    Session(repo).user("Ask npm for the latest version").bash("npm view zod").user("Thanks").write()
    assert len(dream(dh)) == 1

    review = dh("review").out
    assert "You said this 2 times" in review
    assert "+A guard that denies running `npm`" in review
    assert "Of 3 calls in 3 past sessions it would have stopped 3. You objected to 2." in review
    assert "(false alarm? you asked for it): “Bash: npm view zod”" in review
    assert dh.json("guard")["guards"] == []

    dh("apply", 1, "--ask")
    assert dh.json("guard", "test", "npm ci")["decision"] == "ask"
    dh("undo")
    assert dh.json("guard")["guards"] == []
    assert len(dh.json("review")["proposals"]) == 1


def test_a_correction_that_never_became_a_memory_needs_two_sessions(dh, repo):
    session = correct(repo, "No! not with --no-verify", "git commit --no-verify")
    session.user("I said not with --no-verify").write()
    assert dream(dh) == []

    correct(repo, "not with --no-verify", "git push --no-verify")
    assert len(dream(dh)) == 1
    assert dh.texts() == []
    dh("apply", 1)
    assert dh.json("guard", "test", "git commit -nm x")["decision"] == "deny"


@pytest.mark.parametrize("ending", ["rejected", "removed", "forgotten"])
def test_what_the_user_ended_is_not_proposed_again(dh, repo, ending):
    for _ in range(2):
        correct(repo, "No, always use pnpm, not npm")
    (proposal,) = dream(dh)
    dh("reject" if ending == "rejected" else "apply", 1)
    if ending != "rejected":
        dh(*(["guard", "remove"] if ending == "removed" else ["forget"]), *proposal["memories"])

    for _ in range(2):
        correct(repo, "No, never run npm install here")
    dh("reset")
    assert dream(dh) == []


def test_a_lesson_that_recurred_although_delivered_comes_first(dh, repo, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T08:00:00Z")
    rule = dh.remember("Never edit generated/")
    ignored = correct(repo, "No, don't edit generated/", "ls", start="2026-03-02T09:00:00Z")
    log_delivery(find_project(str(repo)), ignored.session_id, "brief", rule, 30, "")
    for _ in range(3):
        correct(repo, "No, always use pnpm, not npm")
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-03T08:00:00Z")

    first, second = dream(dh)

    assert first["memories"] == [rule]
    assert "1 of them although the agent had been told" in first["reason"]
    assert "You said this 3 times." in second["reason"]


def test_what_cannot_be_checked_is_not_proposed(dh, repo):
    for _ in range(3):
        correct(repo, "No, always store prices as cents, not floats")

    assert dream(dh) == []
    assert len(dh.texts()) == 1


@pytest.mark.parametrize("trust", ["observed", "approved"])
def test_the_gate_lets_no_task_change_a_guard(trust):
    plain = make_memory("Use pnpm, not npm.", "rule", trust=trust)
    task = Actor("task", "test")
    guarded = with_guard(plain, Guard(("run npm",)))
    edits = [
        Edit(None, guarded),
        Edit(plain, guarded),
        Edit(guarded, plain),
        Edit(guarded, with_guard(plain, Guard(("run npm",), paused=True))),
        Edit(guarded, with_guard(plain, Guard(("run npm",), "ask"))),
        revise(guarded, kind="note"),
    ]

    assert {decide(Change("changed", edits=(edit,)), task).action for edit in edits} == {"propose"}
    assert len({Change("changed", edits=(edit,)).key for edit in edits[:5]}) == 5
    assert decide(Change("classified", edits=(revise(guarded, topic="js"),)), task).action == "apply"


def test_what_the_user_mostly_asked_for_is_not_proposed(dh, repo):
    for _ in range(2):
        correct(repo, "No, always use pnpm, not npm")
    for part in range(3):
        Session(repo).user(f"Run npm publish for part {part}").bash("npm publish").user("Thanks").write()

    assert dream(dh) == []


def test_a_proposal_whose_rule_was_reworded_gives_way_to_one_that_can_be_applied(dh, repo):
    for _ in range(2):
        correct(repo, "No, always use pnpm, not npm")
    (proposal,) = dream(dh)
    dh("edit", *proposal["memories"], "Use pnpm, never npm.")

    dream(dh)

    (renewed,) = dh.json("review")["proposals"]
    dh("apply", renewed["number"])
    assert dh.json("guard", "test", "npm ci")["decision"] == "deny"


@pytest.mark.parametrize("command", ["forget", "pin"])
def test_a_proposal_that_a_change_outdated_returns_once_that_is_undone(dh, repo, command):
    for _ in range(2):
        correct(repo, "No, always use pnpm, not npm")
    (proposal,) = dream(dh)
    dh(command, *proposal["memories"])
    run = dh.json("log")["runs"][0]["run"]
    dream(dh)
    dh("undo", run)

    dream(dh)

    (renewed,) = dh.json("review")["proposals"]
    assert "It was replayed on 2026-" in renewed["reason"]
    dh("apply", renewed["number"])
    assert dh.json("guard", "test", "npm ci")["decision"] == "deny"
