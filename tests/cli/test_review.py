import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreamhooks._actions import submit as door
from dreamhooks._actions.actor import Actor
from dreamhooks._core.change import Change, revise
from dreamhooks._core.file_edit import FileEdit, Splice, content_hash
from dreamhooks._core.project import find_project
from dreamhooks._store import writer
from dreamhooks._store.memories import select_memories
from dreamhooks._store.schema import open_store
from tests.support.commands import slash
from tests.support.dreaming import make_memory, store_memories, submit_as_task
from tests.support.sandbox import LAUNCHER
from tests.support.transcripts import Session

NOTES = b"\xef\xbb\xbf# Notes\r\n\r\n- Port 3000\r\n- Use npm \r\n- Tabs"


def commit(repo, *changes):
    return submit_as_task(repo, *changes)


def rewriting(path, old, new):
    return Change("corrected", files=(FileEdit.between(str(path), NOTES, NOTES.replace(old, new)),))


@pytest.fixture
def notes(repo):
    path = repo / "CLAUDE.md"
    path.write_bytes(NOTES)
    path.chmod(0o664)
    commit(
        repo,
        *(rewriting(path, *pair) for pair in ((b"3000", b"30001"), (b"npm", b"pnpm"), (b"Tabs", b"Spaces"))),
    )
    return path


def test_applying_keeps_every_other_byte_and_undo_restores_them_all(dh, notes):
    assert "  -- Port 3000\n  +- Port 30001\n" in dh("review").out
    assert notes.read_bytes() == NOTES

    assert "Applied 1, 3" in slash("apply 1 3")
    assert notes.read_bytes() == NOTES.replace(b"3000", b"30001").replace(b"Tabs", b"Spaces")
    assert notes.stat().st_mode & 0o777 == 0o664
    dh("undo")
    assert notes.read_bytes() == NOTES
    dh("apply", "3,2", "1")
    assert notes.read_bytes().endswith(b"- Port 30001\r\n- Use pnpm \r\n- Spaces")


def test_undoing_a_deletion_brings_back_the_files_mode_too(dh, repo):
    path = repo / "private.md"
    path.write_bytes(NOTES)
    path.chmod(0o700)
    commit(repo, Change("removed", files=(FileEdit.between(str(path), NOTES, None),)))
    dh("apply", 1)
    assert not path.exists()

    dh("undo")

    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (NOTES, 0o700)


def test_a_bare_undo_takes_back_the_latest_proposals_and_nothing_earlier(dh, repo):
    dh.remember("The till closes at six.")
    (repo / "CLAUDE.md").write_bytes(NOTES)
    commit(repo, rewriting(repo / "CLAUDE.md", b"npm", b"pnpm"))
    dh("undo")

    assert dh.json("review")["proposals"] == []
    assert dh.texts() == ["The till closes at six."]


def test_a_file_that_changed_meanwhile_is_left_alone(dh, notes):
    notes.write_bytes(NOTES + b"\r\n- Mine")

    assert "changed meanwhile" in dh("apply", 1, code=1).err
    assert notes.read_bytes() == NOTES + b"\r\n- Mine"


def test_what_was_rejected_is_not_proposed_again(dh, repo, notes):
    dh("reject", 1, 2)
    commit(repo, rewriting(notes, b"npm", b"pnpm"))

    assert [proposal["number"] for proposal in dh.json("review")["proposals"]] == [3]
    assert "rejected already" in dh("apply", 3, 1, code=1).err
    assert notes.read_bytes() == NOTES


def test_in_a_terminal_review_walks_through_the_proposals(dh, notes):
    terminal, child_end = os.openpty()
    os.write(terminal, b"a\nwhat\nr\nq\n")
    subprocess.run([LAUNCHER, "review"], stdin=child_end, stdout=child_end, check=True, timeout=120)
    os.close(terminal), os.close(child_end)

    assert notes.read_bytes() == NOTES.replace(b"3000", b"30001")
    assert [proposal["number"] for proposal in dh.json("review")["proposals"]] == [3]


def test_a_file_edit_cut_short_is_completed_by_the_next_writer(dh, notes, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(writer, "replace_users_file", full_disk)
        assert "No space left" in dh("apply", 1, code=1).err
    assert notes.read_bytes() == NOTES

    dh.remember("The till closes at six.")
    assert notes.read_bytes() == NOTES.replace(b"3000", b"30001")


def test_an_edit_made_while_the_model_was_thinking_survives(dh, repo):
    (seen,) = store_memories(repo, make_memory("The till closes at six."))
    dh("edit", seen.id, "The till closes at seven.")

    assert commit(repo, Change("archived", ("job",), edits=(revise(seen, status="archived"),))) == set()
    assert dh.texts() == ["The till closes at seven."]


def test_in_review_mode_nothing_unapproved_reaches_the_brief(dh, repo, model):
    dh("config", "set", "review_everything", "true")
    Session(repo).user("Always use pnpm in this repo.").agent("Yes.").user("the till works in cents").write()
    model.teach("the till works in cents", "Store prices as integer cents.")
    dh("dream")
    assert dh.json("brief")["text"] == ""

    dh("apply", 1, 2)
    assert [memory["trust"] for memory in dh.memories()] == ["approved", "approved"]


LINES = st.none() | st.lists(st.sampled_from([b"a\n", b"b\r\n", b"\xff", b"\n", b"c"])).map(b"".join)


@given(LINES, LINES)
def test_any_edit_gives_exactly_its_result_after_a_trip_through_the_store(before, after):
    assert FileEdit.from_dict(FileEdit.between("f", before, after).as_dict()).apply_to(before) == after


def test_edits_to_one_line_can_be_applied_again_after_their_undoing(dh, repo):
    path = repo / "CLAUDE.md"
    path.write_bytes(NOTES)
    for old, new in ((b"Port", b"Socket"), (b"3000", b"80")):
        edit = FileEdit(str(path), content_hash(NOTES), (Splice(NOTES.index(old), old, new),))
        commit(repo, Change("corrected", files=(edit,)))
    for command in (("apply", 1), ("apply", 2), ("undo",), ("undo",), ("apply", 2)):
        dh(*command)

    assert path.read_bytes() == NOTES.replace(b"3000", b"80")


def test_undo_passes_over_a_scheduled_runs_bookkeeping_and_names_what_it_took_back(dh, repo):
    Session(repo).user("Always use pnpm in this repo.").write()
    dh("dream", "--backend", "none")
    with open_store(find_project(str(repo)), write=True) as db:
        (memory,) = select_memories(db, "")
    classified = Change("classified", edits=(revise(memory, importance=9),))
    door.submit(find_project(str(repo)), [classified], Actor("task", "schedule"))

    said = dh("undo").out
    assert "Undid run 1 (dream)" in said and "Always use pnpm" in said
    assert dh.texts() == []
