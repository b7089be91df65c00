import json
from dataclasses import replace

import pytest

from dreamhooks._cli.app import execute
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import find_project
from dreamhooks._guards.guard import Guard, guard_of, with_guard
from dreamhooks._store.ledger import start_run
from dreamhooks._store.profile import PROFILE_HOME
from dreamhooks._store.proposals import add_proposal
from dreamhooks._store.schema import open_store
from dreamhooks._team.folder import not_overruled, shared_memories
from tests.support.agents import event, log_events
from tests.support.dreaming import make_memory, store_memories, stored_memories, submit_as_task
from tests.support.sandbox import make_repo

GUARD = Guard(("run npm install",))


@pytest.fixture
def move(repo, tmp_path, monkeypatch):
    """Export, and go on with an empty store."""

    def move():
        file = tmp_path / "backup"
        assert execute(["export", str(file)]) == 0
        monkeypatch.setenv("DREAMHOOKS_HOME", str(tmp_path / f"machine-{file.stat().st_mtime_ns}"))
        return file

    return move


def variety():
    rule = make_memory("Use cents.\n価格\u2028\x9b", "rule", trust="approved", pinned=True, topic="py::money")
    return [
        with_guard(replace(rule, anchors=(Anchor("cart.py", "UNIT", "100"),), mapped=True), GUARD),
        make_memory("Prices are cents", status="merged", replaced_by=rule.id),
        make_memory("Prices are floats", status="replaced", replaced_by=rule.id),
        make_memory("The till is new", status="archived", trust="confirmed"),
        make_memory("Tax comes last", status="candidate", pain=7.5),
        make_memory("Drop the shim", "note", condition="v2 is tagged"),
    ]


def propose(repo, change):
    with open_store(find_project(str(repo)), write=True) as db:
        return add_proposal(db, start_run(db, "test", "done"), "test", change)


def learn(repo, memory):
    submit_as_task(repo, Change("learned", edits=(Edit(None, memory),)))


def test_an_export_restores_every_memory_once_and_can_be_undone(repo, move):
    store_memories(repo, *variety())
    before, file = stored_memories(repo, None), move()
    assert file.stat().st_mode & 0o777 == 0o600
    assert execute(["import", str(file)]) == execute(["import", str(file)]) == 0
    assert stored_memories(repo, None) == before
    assert execute(["undo"]) == 0
    assert stored_memories(repo, None) == []


def test_an_agent_restores_no_approval_and_the_user_can_complete_it(repo, move, monkeypatch, capsys):
    store_memories(repo, *variety())
    before, file = stored_memories(repo, None), move()
    monkeypatch.setenv("CLAUDECODE", "1")
    assert execute(["import", str(file)]) == 0
    assert [memory.is_protected for memory in stored_memories(repo, None)] == [False] * len(before)
    assert GUARD not in map(guard_of, stored_memories(repo))
    assert "`/dream import " in capsys.readouterr().out
    monkeypatch.delenv("CLAUDECODE")
    assert execute(["import", str(file)]) == 0
    assert "denies running `npm install`" in capsys.readouterr().out
    assert stored_memories(repo, None) == before


def test_forgotten_words_are_absent_and_are_not_learned_again(repo, move):
    forgotten = make_memory("The walrus owns the staging box")
    merged = make_memory("Staging is the walrus's", status="merged", replaced_by=forgotten.id)
    store_memories(repo, replace(forgotten, status="forgotten"), merged)
    for _ in range(2):  # a marker is exported again
        file = move()
        assert "walrus" not in file.read_text()
        assert execute(["import", str(file)]) == 0
    learn(repo, make_memory("the walrus owns the staging box."))
    learn(repo, make_memory("Ask the walrus about staging", evidence=forgotten.evidence))
    learn(repo, make_memory("Prices are cents"))
    assert [memory.text for memory in stored_memories(repo)] == ["Prices are cents"]


def visible(repo):
    project = find_project(str(repo))
    with open_store(project) as db:
        return [memory.id for memory in not_overruled(db, shared_memories(project).memories)]


@pytest.mark.parametrize("is_shared_there_too", [False, True])
def test_hidden_shared_memories_stay_hidden_until_restored(repo, move, is_shared_there_too):
    log_events(repo, event(1))
    (own,) = store_memories(repo, make_memory("The walrus owns the staging box"))
    assert execute(["share", own.id]) == 0
    logged, filed = (memory.id for memory in shared_memories(find_project(str(repo))).memories)
    assert execute(["edit", logged, "A better lesson."]) == execute(["forget", filed]) == 0
    for _ in range(2):  # a marker is exported again
        file = move()
        assert "walrus" not in file.read_text()
        if is_shared_there_too:
            store_memories(
                repo, replace(own, status="merged", replaced_by=filed, home=".agent/memories/a.md")
            )
        assert execute(["import", str(file)]) == 0
        assert visible(repo) == []
    assert execute(["restore", logged, filed]) == 0
    assert visible(repo) == [logged, filed][: 2 - is_shared_there_too]
    assert is_shared_there_too == (own.text in [memory.text for memory in stored_memories(repo)])


def test_forgetting_wins_in_both_directions(repo, move):
    there, here = make_memory("Forgotten there"), make_memory("Forgotten here")
    store_memories(repo, replace(there, status="forgotten"), here)
    file = move()
    store_memories(repo, there, replace(here, status="forgotten", id="another"))
    assert execute(["import", str(file)]) == 0
    assert [memory.status for memory in stored_memories(repo, None)] == ["forgotten"] * 2


def test_a_rejected_proposal_is_not_made_again_unless_the_import_is_undone(repo, move):
    change = Change("learned", edits=(Edit(None, make_memory("Use tabs")),))
    assert execute(["reject", str(propose(repo, change))]) == 0
    assert execute(["import", str(move())]) == 0
    assert propose(repo, change) is None
    assert execute(["undo"]) == 0
    assert propose(repo, change)


def test_the_profile_is_never_exported(repo, capsys):
    (trait,) = store_memories(repo, make_memory("Works at night", "preference", home=PROFILE_HOME))
    number = propose(repo, Change("dropped", subject=trait.text, edits=(Edit(trait, None),)))
    assert execute(["reject", str(number)]) == 0
    capsys.readouterr()
    assert execute(["export"]) == 0
    assert json.loads(capsys.readouterr().out)["records"] == 0


@pytest.mark.parametrize(
    "wrong",
    [
        {"trust": "total"},
        {"text": None},
        {"id": "../x"},
        {"created_at": 1e30},
        {"pain": float("nan")},
        {"anchors": [["../../other", "", ""]]},
        {"home": PROFILE_HOME},
    ],
)
def test_a_wrong_record_is_skipped_by_line_and_a_cut_is_noticed(repo, move, capsys, wrong):
    store_memories(repo, *variety())
    file = move()
    header, first, *others, _ = file.read_text().splitlines()
    file.write_text("\n".join([header, json.dumps(json.loads(first) | wrong), *others]))
    assert execute(["import", str(file)]) == 0
    said = capsys.readouterr().out
    assert "line 2 is skipped" in said and "only 5 of its 6 records" in said
    assert len(stored_memories(repo, None)) == 4


def test_a_newer_format_is_refused(repo, move, capsys):
    store_memories(repo, *variety())
    file = move()
    file.write_text(file.read_text().replace('"version": 1', '"version": 2'))
    assert execute(["import", str(file)]) == 1
    assert "Update the plugin" in capsys.readouterr().err
    assert stored_memories(repo, None) == []


def test_markdown_lists_active_memories_and_replaces_only_an_export(repo):
    store_memories(repo, *variety())
    file = repo / "README.md"
    file.write_text("Mine")
    assert execute(["export", "README.md"]) == 1
    assert file.read_text() == "Mine"
    assert execute(["export", "README.md", "--force"]) == execute(["export", "README.md"]) == 0
    text = file.read_text()
    assert "## Rules, approved\n\n- Use cents.\n  価格" in text and "Waits until: v2 is tagged" in text
    assert "floats" not in text


def test_a_markdown_export_comes_back_with_its_kinds_and_conditions(dh, repo, tmp_path, monkeypatch):
    dh("remember", "--kind", "gotcha", "Never round twice.\nIt drifts.")
    dh("note", "Drop the shim", "--when", "v2.0 is tagged")
    dh("export", file := tmp_path / "shop.md")
    assert dh.json("import", file)["memories"] == []

    monkeypatch.chdir(other := make_repo(tmp_path / "other"))
    dh("import", file)
    assert {(m.kind, m.text, m.condition, m.topic) for m in stored_memories(other)} == {
        ("gotcha", "Never round twice.\nIt drifts.", "", ""),
        ("note", "Drop the shim", "v2.0 is tagged", ""),
    }
