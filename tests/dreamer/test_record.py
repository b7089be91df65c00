import sqlite3
from contextlib import closing

from dreamhooks._core.project import find_project
from dreamhooks._store.schema import open_store
from tests.support.commands import state_path
from tests.support.recalling import REPORT, commit, decision, learn, prompted
from tests.support.transcripts import Session

QUESTION = "why did we choose half to even?"


def found(dh, query=QUESTION):
    return dh.json("search", query)["record"]


def is_on_disk(word):
    return any(word.encode() in path.read_bytes() for path in state_path().glob("store.db*"))


def test_search_finds_the_exchange_and_what_a_session_goes_on_to_say(dh, repo):
    learn(dh, session := decision(repo))
    (first,) = found(dh)
    assert (first["source"], first["kind"]) == (session.session_id, "conversation")
    assert "as the ledger does" in dh("search", QUESTION).out
    learn(dh, session.user("And refunds are rounded half to even too, with the token ghp_" + "a1B2" * 9))
    (grown,) = found(dh)
    assert grown["id"] == first["id"]
    assert "refunds" in grown["text"]
    assert not is_on_disk("a1B2a1B2")


def test_a_forgotten_session_is_erased_and_never_read_again(dh, repo):
    learn(dh, session := decision(repo))
    dh("forget", session.session_id[:8])
    assert not is_on_disk("truncating")
    session.fork().write()
    session.user("The ledger rounds half to even in every currency.").write()
    dh("dream", "--backend", "none", "--force")
    assert found(dh) == []
    assert prompted(REPORT) == ""


def test_an_entry_is_forgotten_by_its_id_and_a_commit_by_its_hash(dh, repo, monkeypatch):
    short = commit(repo, "Round half to even")
    learn(dh, decision(repo))
    (conversation,) = (entry["id"] for entry in found(dh) if entry["kind"] == "conversation")
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        assert "Only the user" in dh("forget", conversation, code=1).err
    assert len(dh.json("forget", conversation, short)["erased"]) == 2
    dh("dream", "--backend", "none", "--force")
    assert found(dh) == []
    assert "no entry" in dh("forget", conversation, code=1).err


def test_the_words_of_a_forgotten_memory_are_not_found_until_it_is_restored(dh, repo):
    learn(dh, decision(repo).user("From now on, always round invoice totals half to even."))
    memories = [memory["id"] for memory in dh.memories()]
    dh("forget", *memories)
    assert found(dh) == []
    assert prompted(REPORT) == ""
    dh("restore", *memories)
    assert found(dh)


def test_retention_says_what_no_model_had_read_and_nothing_is_read_again(dh, repo, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-06-01T00:00:00Z")
    commit(repo, "Round half to even")
    learn(dh, decision(repo), recent := decision(repo, "2026-05-30T09:00:00Z"))
    dh("config", "set", "record.retention_days", "30")
    assert "No model had read 1 session" in learn(dh)
    dh("config", "set", "record.retention_days", "0")
    dh("dream", "--backend", "none", "--force")
    assert [entry["source"] for entry in found(dh) if entry["kind"] != "commit"] == [recent.session_id]


def test_pruning_what_a_model_has_read_costs_no_further_call(dh, repo, model, api):
    decision(repo).write()
    dh("dream")
    calls = len(api.requests)
    dh("config", "set", "record.retention_days", "1")
    assert "No model had read" not in dh("dream").out
    dh("dream")
    assert found(dh) == []
    assert len(api.requests) == calls > 0


def test_the_size_limit_removes_the_oldest(dh, repo):
    sessions = [Session(repo, start=f"2026-03-0{day}T09:00:00Z") for day in range(1, 4)]
    for number, session in enumerate(sessions):
        for step in range(70):
            session.user(f"Describe shelf{number} {step}.").agent("It holds boxes of paper. " * 50)
    dh("config", "set", "record.max_megabytes", "1")
    learn(dh, *sessions)
    assert [bool(found(dh, f"shelf{number}")) for number in range(3)] == [False, True, True]


def test_a_lost_index_is_built_again(dh, repo):
    learn(dh, decision(repo))
    with closing(sqlite3.connect(state_path("store.db"))) as db, db:
        db.execute("DELETE FROM record_index")
    learn(dh)
    assert len(found(dh)) == 1


def test_a_dream_merges_the_segments_of_the_index_and_keeps_its_words(dh, repo):
    for tool in ("ruff", "mypy", "tox"):
        dh.remember(f"The nightly job runs {tool}.")
    segments = "SELECT count(DISTINCT segid) FROM memory_index_idx"
    with open_store(find_project(str(repo))) as db:
        assert db.execute(segments).fetchone()[0] == 3

    dh("dream")

    with open_store(find_project(str(repo))) as db:
        assert db.execute(segments).fetchone()[0] == 1
        assert len(db.execute("SELECT rowid FROM memory_index('nightly')").fetchall()) == 3
