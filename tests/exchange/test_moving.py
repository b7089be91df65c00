"""Another machine, and another clone."""

import shutil

import pytest

from dreamhooks._store.profile import PROFILE_HOME
from tests.support.checkout import commit
from tests.support.commands import briefing, decision, hook
from tests.support.dreaming import make_memory, store_memories
from tests.support.leaks import files_holding
from tests.support.sandbox import git
from tests.support.transcripts import Session

CENTS, DRAFTS, SHORT = "Always store prices as cents.", "Never publish a draft.", "Keep replies short."


def repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet")
    commit(folder, {"README": folder.name})
    return folder


@pytest.fixture
def clone(monkeypatch):
    def enter(source, target):
        git(source, "clone", "--quiet", ".", target)
        monkeypatch.chdir(target)
        return target

    return enter


@pytest.fixture
def moved(dh, tmp_path, sandbox, monkeypatch):
    """The export of a machine with two repositories. They are then out of reach, and the store is a new one."""
    for name, rule in (("blog", DRAFTS), ("till", CENTS)):
        monkeypatch.chdir(repository(tmp_path / "old" / name))
        dh("guard", "add", rule, "--run", f"break-{name}")
    dh("remember", "--global", SHORT)
    dh("forget", dh.json("remember", "--global", "Call me Marzipan.")["id"])
    store_memories(".", make_memory("Reviews small diffs.", "preference", home=PROFILE_HOME))

    def move():
        dh("export", "--all", tmp_path / "all.jsonl")
        monkeypatch.chdir(sandbox.home)
        shutil.move(tmp_path / "old", tmp_path / ".remote")
        monkeypatch.setenv("DREAMHOOKS_HOME", str(tmp_path / ".state"))
        return tmp_path / "all.jsonl"

    return move


def test_one_import_finds_each_repository_under_another_path_and_a_later_clone_is_offered_its_own(
    dh, moved, clone, tmp_path, sandbox, monkeypatch
):
    file = moved()
    assert "Marzipan" not in file.read_text()
    till = clone(tmp_path / ".remote/till", sandbox.home / "code/work/renamed")
    monkeypatch.chdir(sandbox.tmp)
    assert dh.json("import", file, "--dry-run")["imported"] == 5 and dh.memories() == []
    assert "to wait for its repository" in dh("import", file).out
    assert dh.json("import", file)["imported"] == 0
    monkeypatch.chdir(till)
    assert (dh.texts(), decision("break-till")) == ([CENTS, SHORT], "deny")
    assert "Reviews small diffs." in briefing()

    clone(tmp_path / ".remote/blog", sandbox.home / "blog")
    assert "/dream import --clone" in hook("SessionStart")["systemMessage"]
    dh("import", "--clone")
    assert (dh.texts(), decision("break-blog")) == ([SHORT, DRAFTS], "deny")
    assert list((tmp_path / ".state/projects").glob("imported-*")) == []


@pytest.mark.parametrize("is_there", [True, False])
def test_a_repository_that_was_off_arrives_off(dh, moved, clone, tmp_path, sandbox, is_there):
    dh("off")
    file = moved()
    steps = [lambda: clone(tmp_path / ".remote/till", sandbox.home / "till"), lambda: dh("import", file)]
    for step in steps if is_there else steps[::-1]:
        step()
    assert briefing() == "" and "is off" in dh("dream", code=1).err


def talk(folder, words):
    session = Session(folder).user(words).agent("Half done. Shall I go on?")
    session.write()
    return session


@pytest.mark.parametrize("is_there", [True, False])
def test_sessions_move_too_and_no_model_reads_them_again(
    dh, moved, clone, model, tmp_path, sandbox, is_there
):
    session = talk(tmp_path / "old/till", "Add refunds to the till")
    session.record("ai-title", aiTitle="Refunds").write()
    dh("dream")
    listed, file = dh.json("recent")["sessions"], moved()
    session.write().unlink()
    steps = [lambda: clone(tmp_path / ".remote/till", sandbox.home / "till"), lambda: dh("import", file)]
    for step in steps if is_there else [*steps[::-1], lambda: dh("import", "--clone")]:
        step()

    assert dh.json("recent")["sessions"] == listed and listed[0]["title"] == "Refunds"
    assert [entry["source"] for entry in dh.json("search", "refunds")["record"]] == [session.session_id]
    assert not any(store["sessions"] for store in dh.json("import", file)["stores"])
    dh("dream")
    assert len(model.materials("Extraction")) == 1
    dh("private", session.session_id)
    dh("import", file)
    assert files_holding(["refunds"], tmp_path / ".state") == []


def test_what_was_kept_out_erased_or_forgotten_stays_so_even_if_the_transcripts_move(
    dh, moved, clone, tmp_path, sandbox
):
    old, words = tmp_path / "old/till", ["quincejelly", "marmalade", "lemoncurd"]
    private, erased = talk(old, "Look at quincejelly"), talk(old, "Look at marmalade")
    struck = talk(old, "From now on always use lemoncurd.")
    dh("dream", "--backend", "none")
    dh("private", private.session_id)
    dh("forget", erased.session_id)
    dh("forget", *(each["id"] for each in dh.memories() if "lemoncurd" in each["text"]))
    file = moved()
    assert not [word for word in words if word in file.read_text()]

    struck.write().unlink()
    clone(tmp_path / ".remote/till", old)
    dh("import", file)
    dh("dream", "--backend", "none")
    assert files_holding(words, tmp_path / ".state") == []


def test_moved_words_keep_to_their_route(dh, moved, clone, model, tmp_path, sandbox, monkeypatch):
    session = talk(tmp_path / "old/till", "Add refunds to the till")
    with monkeypatch.context() as patch:
        patch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9/gateway")
        hook("SessionStart", session)
        sandbox.wait_for_background()
        dh("dream", "--backend", "none")
    file = moved()
    session.write().unlink()
    clone(tmp_path / ".remote/till", sandbox.home / "till")
    dh("import", file)
    refusal = dh("dream", "--limit", 5, code=1)
    assert "went by key@127.0.0.1:9" in refusal.out + refusal.err and model.api.requests == []


def test_unread_sessions_wait_for_the_user_who_is_told_of_the_settings_left_behind(
    dh, moved, clone, model, tmp_path, sandbox
):
    session = talk(tmp_path / "old/till", "Add refunds to the till")
    dh("config", "set", "backend", "none", "--project")
    dh("dream")
    file = moved()
    session.write().unlink()
    clone(tmp_path / ".remote/till", sandbox.home / "till")
    assert "set these again: backend." in dh("import", file).out
    dh("dream")
    assert "refunds" not in str(model.api.requests)
    dh("dream", "--limit", 5)
    assert "refunds" in str(model.api.requests)


def test_a_repository_that_was_off_before_it_had_a_store_arrives_off(
    dh, moved, clone, tmp_path, sandbox, monkeypatch
):
    monkeypatch.chdir(repository(tmp_path / "old/secret"))
    dh("off")
    file = moved()
    clone(tmp_path / ".remote/secret", sandbox.home / "secret")
    dh("import", file)
    assert "is off" in dh("dream", code=1).err


def test_a_damaged_file_or_an_agent_imports_nothing(dh, moved, monkeypatch):
    file = moved()
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        for command in (["import", file], ["import", "--clone"], ["export", "--all"]):
            assert "Only the user" in dh(*command, code=1).err
    file.write_text(file.read_text().replace('"root": "/', '"root": 7, "x": "/'))
    assert "is damaged" in dh("import", file, code=1).err
    assert dh.memories() == []


def test_a_second_clone_is_offered_the_memories_unless_the_first_is_off(dh, clone, tmp_path, monkeypatch):
    monkeypatch.chdir(first := repository(tmp_path / "till"))
    dh.remember(CENTS)
    monkeypatch.chdir(repository(tmp_path / "stranger"))
    assert "No other clone" in dh("import", "--clone", code=1).err
    clone(first, tmp_path / "second")
    assert "import --clone" in dh("list").err
    dh("import", "--clone")
    assert dh.texts() == [CENTS]
    dh("undo")
    monkeypatch.chdir(first)
    dh("off")
    clone(first, tmp_path / "third")
    assert hook("SessionStart") == {} and "No other clone" in dh("import", "--clone", code=1).err
