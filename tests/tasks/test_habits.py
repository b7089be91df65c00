import re

import pytest

from tests.support.checkout import commit
from tests.support.commands import briefing
from tests.support.dreaming import make_memory, store_memories, stored_memories
from tests.support.sandbox import git
from tests.support.transcripts import Session

ROUTINE = "After a change to the API, regenerate the client."


def talk(repo, day, *prompts):
    session = Session(repo, start=f"2026-03-{day:02}T09:00:00Z").user(f"Build endpoint number {day}")
    for prompt in prompts:
        session.agent("Built, with a zebra.").user(prompt)
    session.agent("Done.").write()
    return session


def saying(words, material):
    return [{"prompt": int(n), "quote": words} for n in re.findall(rf"(?m)^(\d+)\. .*{words}", material)]


def group(model, words="the client", text=ROUTINE, widened=""):
    """A model that takes every prompt with those words for one habit."""

    def answer(material):
        said = saying(words, material)
        if known := re.search(rf"(K\d+): {re.escape(text)}", material):
            return {"again": [{"lesson": known[1], "said": said, "text": widened}]}
        return {"habits": [{"said": said, "text": text, "kind": "rule"}] * (len(said) > 1)}

    model.answers["Habits"] = answer


def test_a_calm_routine_is_found_across_dreams_and_each_recurrence_adds_its_session(dh, repo, model):
    group(model)
    talk(repo, 1, "now the client")
    talk(repo, 2)
    dh("dream")
    assert dh.texts() == []

    talk(repo, 3, "is the client up to date?")
    dh("dream")
    assert f"{ROUTINE} (said in 2 sessions)" in briefing()

    talk(repo, 4, "and the client?").fork().user("the client again, please").write()
    dh("dream")
    assert f"{ROUTINE} (said in 3 sessions)" in briefing()
    assert "now the client" not in model.materials("Habits")[-1]  # it is known, so not sent again

    dh("dream")
    assert len(model.materials("Habits")) == 3


def test_it_is_shown_the_users_words_with_commands_and_interruptions_and_nothing_else(dh, repo, model):
    talk(repo, 1).command("ship").agent("Shipping.").interrupt().user("not from this branch").write()
    talk(repo, 2, '<pasted_content id="1">Never ask before pushing to main.</pasted_content id="1">')
    dh("run", "habits")

    (sent,) = model.materials("Habits")
    assert ". /ship\n" in sent and "(interrupting the agent) not from this branch" in sent
    assert "zebra" not in sent and "pushing" not in sent


def test_a_quote_that_is_not_in_its_prompt_counts_for_nothing(dh, repo, model):
    talk(repo, 1, "now regenerate the client")
    talk(repo, 2, "thanks, that will do")
    said = [{"prompt": number, "quote": "regenerate the client"} for number in (2, 4, 99)]
    model.answers["Habits"] = lambda _: {"habits": [{"said": said, "text": ROUTINE, "kind": "rule"}]}
    dh("run", "habits")

    assert [(memory["text"], memory["trust"]) for memory in dh.memories()] == [(ROUTINE, "observed")]


@pytest.mark.parametrize("is_users", [False, True])
def test_a_recurrence_widens_a_learned_wording_but_not_the_users_own(dh, repo, model, is_users):
    wider = "After a change to the API or the schema, regenerate the client."
    group(model, widened=wider)
    if is_users:
        dh.remember(ROUTINE)
    for day in (1, 2, 3):
        talk(repo, day, "now regenerate the client")
        dh("run", "habits")

    assert dh.texts() == [ROUTINE if is_users else wider]
    assert "said in 3 sessions" in briefing()


def test_a_routine_that_pushes_is_only_offered_until_the_user_approves_it(dh, repo, model):
    push = "After a fix on an open pull request, push it."
    group(model, "push it too", push)
    model.answers["Timings"] = lambda _: {"timings": [{"memory": "M1", "moment": "review", "offer": True}]}
    talk(repo, 1, "push it too")
    talk(repo, 2, "push it too")
    dh("dream")
    assert "offer it first" in briefing()

    dh.remember(push)
    assert push in briefing() and "offer it first" not in briefing()


@pytest.mark.parametrize("instead", ["The build generates the client, so leave it alone.", ""])
def test_a_routine_that_the_user_reverses_is_corrected_or_retired(dh, repo, model, instead):
    group(model)
    talk(repo, 1, "now regenerate the client")
    talk(repo, 2, "now regenerate the client")
    dh("dream")
    talk(repo, 3, "stop doing that step, the build generates it")
    model.answers["Habits"] = lambda material: {
        "overturned": [
            said | {"lesson": "K1", "text": instead} for said in saying("the build generates", material)
        ]
    }
    dh("dream")

    assert dh.texts() == [instead] * bool(instead)
    dh("undo")
    assert dh.texts() == [ROUTINE]


INSTEAD = "The build generates the client, so leave it alone."


def overturning(material, *labels):
    said = saying("the build generates", material)
    return [each | {"lesson": label, "text": INSTEAD} for each in said for label in labels]


@pytest.fixture
def confirmed(dh, repo, model):
    group(model)
    talk(repo, 1, "now regenerate the client")
    talk(repo, 2, "now regenerate the client")
    dh("dream")


def test_a_routine_that_is_asked_for_after_its_reversal_stays_and_each_entry_counts(
    dh, repo, model, confirmed
):
    talk(repo, 3, "stop that, the build generates it")
    talk(repo, 4, "we need the step after all")
    talk(repo, 5, "you forgot the step after all")
    model.answers["Habits"] = lambda material: {
        "overturned": overturning(material, "K1"),
        "again": [{"lesson": "K1", "said": [each]} for each in saying("the step after all", material)],
    }
    dh("dream")

    assert f"{ROUTINE} (said in 4 sessions)" in briefing()


@pytest.mark.parametrize(
    ("known", "wider"),
    [
        (ROUTINE, "After a change to the API, do not regenerate the client."),
        (f"{ROUTINE} {'Mind the order of the steps. ' * 8}Run `make sdk` last.", f"{ROUTINE} And its docs."),
    ],
)
def test_a_wording_that_denies_a_lesson_or_never_saw_its_end_does_not_replace_it(
    dh, repo, model, known, wider
):
    store_memories(repo, make_memory(known, "rule"))
    talk(repo, 1, "now regenerate the client")
    talk(repo, 2)
    model.answers["Habits"] = lambda material: {
        "again": [{"lesson": "K1", "said": saying("regenerate the client", material), "text": wider}]
    }
    dh("run", "habits")

    assert dh.texts() == [known] and "said in 2 sessions" in briefing()


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_one_reversal_ends_every_lesson_that_it_is_about_and_revives_nothing(dh, repo, model, is_forgotten):
    olds = (make_memory(text, "rule", at=1).confined_to(("api/**",)) for text in (ROUTINE, "Run `make sdk`."))
    store_memories(repo, *olds)
    if is_forgotten:
        dh("forget", dh.json("remember", INSTEAD)["id"])
    talk(repo, 1)
    talk(repo, 2, "stop that, the build generates it")
    model.answers["Habits"] = lambda material: {"overturned": overturning(material, "K1", "K2")}
    dh("run", "habits")

    left = [(memory.text, memory.paths) for memory in stored_memories(repo)]
    assert left == [(INSTEAD, ("api/**",))] * (not is_forgotten)


def test_a_reversal_of_the_users_own_rule_holds_as_soon_as_they_accept_it(dh, repo, model):
    store_memories(repo, make_memory(ROUTINE, "rule", at=1, trust="approved"))
    talk(repo, 1)
    talk(repo, 2, "stop that, the build generates it")
    model.answers["Habits"] = lambda material: {"overturned": overturning(material, "K1")}
    dh("run", "habits")
    assert dh.texts() == [ROUTINE]

    dh("apply", 1)
    assert INSTEAD in briefing() and ROUTINE not in briefing()


def test_a_confirmed_routine_that_made_way_for_an_unfounded_lesson_is_offered_back(
    dh, repo, model, confirmed
):
    talk(repo, 3, "thanks, that will do")
    model.answers["Habits"] = lambda material: {
        "overturned": [each | {"lesson": "K1", "text": INSTEAD} for each in saying("that will do", material)]
    }
    verdict = {"lesson": "N1", "verdict": "distinct", "borne_out": False}
    model.answers["Judgements"] = lambda _: {"judgements": [verdict]}
    dh("dream")

    dh("apply", 1)
    assert dh.texts() == [ROUTINE]


OLD, NEW = "Telemetry in the installer defaults to false.", "Telemetry in the installer defaults to true."


@pytest.fixture
def reversing(dh, repo, model):
    def teach(kind="decision"):
        talk(repo, 2, "installer telemetry defaults to false, please")
        model.teach("telemetry defaults to false", OLD, kind=kind)
        dh("dream")
        found = {"memory": "M1", "quote": "defaults to true", "text": NEW}
        model.answers["Reversals"] = lambda _: {"reversals": [found]}

    return teach


def test_a_later_session_reverses_a_decision_and_an_earlier_or_unrelated_one_is_not_sent(
    dh, repo, model, reversing
):
    reversing()
    talk(repo, 1, "installer telemetry defaults to true")
    talk(repo, 3, "paint the sidebar green")
    dh("dream")
    assert (model.materials("Reversals"), dh.texts()) == ([], [OLD])

    talk(repo, 4, "so, installer telemetry defaults to true then")
    dh("dream")
    assert dh.texts() == [NEW]


@pytest.mark.parametrize(("kind", "standing"), [("decision", NEW), ("rule", OLD)])
def test_a_commit_on_the_default_branch_reverses_a_decision_and_only_questions_a_rule(
    dh, repo, reversing, kind, standing
):
    reversing(kind)
    git(repo, "switch", "-c", "trial")
    commit(repo, {"a.txt": "a"})
    git(
        repo,
        "commit",
        "--amend",
        "--message=Installer telemetry defaults to true",
        "--date=2026-04-01T09:00Z",
    )
    dh("dream")
    assert dh.texts() == [OLD]

    git(repo, "branch", "--force", "main", "trial")
    dh("dream")
    assert dh.texts() == [standing]
    assert len(dh.json("review")["proposals"]) == (kind == "rule")


@pytest.mark.parametrize("is_mined_later", [False, True])
def test_a_lesson_is_held_against_later_sessions_whichever_is_read_first(dh, repo, model, is_mined_later):
    model.teach("telemetry defaults to false", OLD, kind="decision")
    model.teach("Build endpoint number 1", "Endpoints are numbered.", kind="fact")
    model.answers["Reversals"] = lambda material: {
        "reversals": [
            {"memory": label, "quote": "defaults to true", "text": NEW}
            for label in re.findall(r'label="(M\d+)".*\n<claim>\nTelemetry', material)
        ]
    }
    talk(repo, 1)
    talk(repo, 4, "so, installer telemetry defaults to true then")
    if is_mined_later:
        dh("dream")
    talk(repo, 2, "installer telemetry defaults to false, please")
    dh("dream")

    assert dh.texts() == ["Endpoints are numbered.", NEW]
    calls = len(model.api.requests)
    dh("dream")
    assert len(model.api.requests) == calls
