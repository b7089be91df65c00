"""An erased session's words also leave what a model or a count made of them without citing it."""

import json
import re

import pytest

from tests.support.checkout import commit
from tests.support.commands import briefing
from tests.support.dreaming import stored_memories
from tests.support.leaks import files_holding
from tests.support.sandbox import git
from tests.support.transcripts import Session

WORD = "quokkaberg"
OLD = f"Telemetry in the installer defaults to false, as {WORD} asked."


def talk(repo, day, prompt):
    session = Session(repo, start=f"2026-03-{day:02}T09:00:00Z").user(f"Build endpoint number {day}")
    session.agent("Built.").user(prompt).agent("Done.").write()
    return session


def cueing(model, cues, **fields):
    """`cues` is a function of all that the model is shown about a memory."""
    model.answers["Timings"] = lambda material: {
        "timings": [
            {"memory": label, "moment": "release", "cues": cues(shown), **fields}
            for label, shown in re.findall(r"(?m)^(M\d+): (.*(?:\n  .*)?)", material)
        ]
    }


@pytest.fixture
def erase(dh, model, sandbox):
    def erase(session):
        assert files_holding([WORD], sandbox.state)
        dh("forget", session.session_id)
        assert files_holding([WORD[2:]], sandbox.state) == []
        model.api.requests.clear()
        dh("dream", "--force")
        assert WORD not in json.dumps(model.api.requests) + briefing()
        assert files_holding([WORD[2:]], sandbox.state) == []

    return erase


@pytest.mark.parametrize("inherited", ["in its text", "in its cues"])
def test_a_successor_loses_the_words_that_it_inherited(dh, repo, model, erase, inherited):
    said = "so, installer telemetry defaults to true then"
    new = (OLD if inherited == "in its text" else "Installer telemetry defaults to false.").replace(
        "false", "true"
    )
    cueing(model, lambda shown: ["we get no usage data", *[f"what did {WORD} want?"] * (WORD in shown)])
    first = talk(repo, 2, f"installer telemetry defaults to false, {WORD} wants that")
    model.teach("telemetry defaults to false", OLD, kind="decision")
    dh("dream")
    reversal = {"memory": "M1", "quote": "telemetry defaults to true", "text": new}
    model.answers["Reversals"] = lambda _: {"reversals": [reversal]}
    talk(repo, 4, said)
    dh("dream")
    assert dh.texts() == [new]
    del model.answers["Reversals"]

    erase(first)
    (memory,) = stored_memories(repo)
    assert "telemetry defaults to true" in memory.text
    assert memory.checks_at("prompt")[0].values("cues") == ("we get no usage data",)


def habit(model, text, words):
    def answer(material):
        said = [{"prompt": int(n), "quote": words} for n in re.findall(rf"(?m)^(\d+)\. .*{words}", material)]
        return {"habits": [{"said": said, "text": text, "kind": "rule"}] * (len(said) > 1)}

    model.answers["Habits"] = answer


def test_a_habit_loses_a_phrase_from_a_session_that_it_does_not_cite(dh, repo, model, erase):
    uncited = talk(repo, 1, f"send it to the {WORD} legal team first")
    talk(repo, 2, "get the contract reviewed")
    talk(repo, 3, "did you get the contract reviewed?")
    habit(model, f"Get a contract reviewed: send it to the {WORD} legal team.", "get the contract reviewed")
    dh("dream")
    del model.answers["Habits"]
    erase(uncited)
    assert dh.texts() == ["get the contract reviewed"]


def test_a_memory_that_shares_common_words_by_chance_is_left_alone(dh, repo, model, erase):
    erased = talk(repo, 1, f"ping {WORD} if it is a bug, and ask for help")
    talk(repo, 2, "get the contract reviewed")
    talk(repo, 3, "did you get the contract reviewed?")
    text = "Ask to get it reviewed if it is a contract."
    habit(model, text, "get the contract reviewed")
    dh("dream")
    del model.answers["Habits"]
    erase(erased)
    assert dh.texts() == [text]


def test_a_routine_that_stays_is_still_only_offered(dh, repo, model, erase):
    erased = talk(repo, 1, f"publish the package, it is the {WORD} release")
    talk(repo, 2, "publish the package")
    talk(repo, 3, "now publish the package")
    habit(model, "Publish the package.", "publish the package")
    cueing(model, lambda _: ["ship it", f"is {WORD} out?"], offer=True)
    dh("dream")
    del model.answers["Habits"], model.answers["Timings"]
    erase(erased)
    (memory,) = stored_memories(repo)
    assert [check.then for check in memory.checks_at("start")] == ["offer"]
    assert memory.checks_at("prompt")[0].values("cues") == ("ship it",)


@pytest.mark.parametrize("others", [1, 2])
def test_a_repeated_failure_loses_the_erased_sessions_commands(dh, repo, erase, others):
    def failing(day, option):
        session = Session(repo, start=f"2026-03-{day:02}T09:00:00Z").user("Go on")
        session.bash(f"cargo test {option}", "error: linking with the system allocator failed", failed=True)
        session.bash(f"cargo test {option} --features jemalloc").write()
        return session

    sessions = [failing(day + 2, "" if day else f"-p {WORD}") for day in range(others + 1)]
    dh("dream")
    assert any("jemalloc" in text for text in dh.texts())
    erase(sessions[0])
    assert others < 2 or any("jemalloc" in text for text in dh.texts())


@pytest.mark.parametrize("record", ["commit", "decision"])
def test_a_reversal_goes_with_its_own_record_and_no_other(dh, repo, model, sandbox, record):
    claims = {
        "Installer telemetry defaults to": f"true for {WORD}",
        "Nightly backup retention lasts": "a year",
    }
    for day, claim in enumerate(claims, 1):
        talk(repo, day, f"{claim} whatever it is now")
        model.teach(f"{claim} whatever", f"{claim} whatever it is now.", kind="decision")
    dh("dream")
    later = [f"{claim} {value}" for claim, value in claims.items()]
    if record == "commit":
        for text in reversed(later):
            git(repo, "commit", "--allow-empty", "-m", text)
    else:
        commit(repo, {"DECISIONS.md": "".join(f"## 2026-04-01 A change\n{text}.\n\n" for text in later)})
    model.answers["Reversals"] = lambda material: {
        "reversals": [
            {"memory": label, "quote": text, "text": text}
            for label, block in re.findall(r"(?s)\b(M\d+)\b(.*?)</memory>", material)
            for text in later
            if text in block
        ]
    }
    dh("dream")
    assert dh.texts() == later
    name = re.search(r"rec_\w+", dh("search", WORD).out)[0]
    dh("forget", git(repo, "rev-parse", "HEAD") if record == "commit" else name)
    assert (dh.texts(), files_holding([WORD[2:]], sandbox.state)) == (later[1:], [])
    model.api.requests.clear()
    dh("dream", "--force")
    assert WORD not in json.dumps(model.api.requests)
