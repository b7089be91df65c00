"""A memory's checks are plain data that follow it everywhere, and rest while its wording is another."""

from dataclasses import replace

from dreamhooks._core.change import Edit
from dreamhooks._core.check import Check
from dreamhooks._core.memory import Evidence, text_key
from dreamhooks._core.project import find_project
from dreamhooks._store.deliverable import parse_checks
from dreamhooks._store.schema import open_store
from tests.support.dreaming import make_memory, store_memories, stored_memories
from tests.support.sandbox import make_repo
from tests.support.transcripts import Session

PLAIN = make_memory("Prices are integer cents.")
CUES = Check.of("prompt", "deliver", text_key(PLAIN.text), cues=["rounding error", "off by a penny"])
MOMENT = Check.of("start", "deliver", text_key(PLAIN.text), moment=["before a commit"])
CUED = PLAIN.with_checks("prompt", [CUES])


def test_a_rewording_suspends_them_and_undo_brings_them_back(dh, repo):
    def for_hooks():
        with open_store(find_project(str(repo))) as db:
            return parse_checks(*db.execute("SELECT checks, text_key FROM memories").fetchone(), "prompt")

    store_memories(repo, CUED)
    dh("edit", CUED.id, "Prices are decimals.")
    (reworded,) = stored_memories(repo)
    assert (reworded.checks_at("prompt"), reworded.suspended_checks, for_hooks()) == ((), (CUES,), [])

    dh("undo")
    assert stored_memories(repo) == [CUED]
    assert for_hooks() == [({"cues": ["rounding error", "off by a penny"]}, "deliver")]


def test_an_export_carries_them(dh, repo, tmp_path, monkeypatch):
    store_memories(repo, CUED)
    (tmp_path / "all.jsonl").write_text(dh("export").out)
    monkeypatch.chdir(other := make_repo(tmp_path / "other"))
    dh("import", tmp_path / "all.jsonl")

    assert stored_memories(other) == [CUED]


def test_only_edits_of_the_same_moment_outdate_each_other():
    timed = Edit(PLAIN, PLAIN.with_checks("start", [MOMENT]))
    other_cues = Edit(PLAIN, replace(PLAIN, checks=(CUES._replace(test=()),)))

    assert timed.rebased(CUED).after.checks == (CUES, MOMENT)
    assert other_cues.rebased(CUED) is None


def test_erasing_a_session_takes_the_cues_in_its_words(dh, repo):
    Session(repo, "leaky").user("The Zanzibar ledger is off by a penny.").agent("Fixed.").write()
    dh("dream", "--backend", "none")
    said = Evidence("leaky", 1, "off by a penny", PLAIN.created_at, lineage="leaky")
    cues = CUES._replace(test=(("cues", ("Zanzibar ledger",)),))
    store_memories(repo, replace(PLAIN.with_evidence([said]), checks=(cues, MOMENT)))

    dh("forget", "leaky")

    assert [memory.checks for memory in stored_memories(repo)] == [(CUES._replace(test=()), MOMENT)]
