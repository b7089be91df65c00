"""Fail, die or lose power at each write in turn. With DURABILITY_EVERY_STEP=1, no step is left out."""

import itertools
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from dreamhooks._core.project import find_project
from dreamhooks._store.proposals import list_proposals
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import open_user_store
from dreamhooks._team.folder import shared_memories
from tests.durability.faults import FAILURES, POWER_CUTS, Disk, act_here, command, in_child, tool
from tests.durability.parts import assert_sound, propose, work_tree
from tests.support.checkout import write
from tests.support.commands import state_path
from tests.support.dreaming import stored_memories
from tests.support.holdings import Backup
from tests.support.transcripts import Session

EVERY_STEP = bool(os.environ.get("DURABILITY_EVERY_STEP"))
FAULTS = (*FAILURES, "die")
RULE = "Prices are whole cents."


class Trial:
    """One operation, from the same start again and again."""

    def __init__(self, repo, sandbox, act):
        self.repo, self.act = repo, act
        sandbox.state.mkdir(exist_ok=True)
        self._backup, self._files = Backup(sandbox.state), work_tree(repo)
        assert act_here(act) == 0  # in this process, which imports once what each child needs
        self._restore()
        self.old = self.state()
        undisturbed = in_child(act, Disk)
        assert undisturbed.code == 0, undisturbed.text
        self.steps, self.new = undisturbed.steps, self.state()
        assert self.steps and self.new != self.old

    def _restore(self):
        self._backup.restore()
        for path in self.repo.iterdir():
            if path.name != ".git":
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name, (content, mode) in self._files.items():
            write(self.repo, {name: content})
            (self.repo / name).chmod(mode)

    def state(self):
        project = find_project(str(self.repo))
        with open_store(project) as db:
            proposals = [(each.change.key, each.state) for each in list_proposals(db, None)]
        shared = sorted(memory.text for memory in shared_memories(project).memories)
        files = {name: file for name, file in work_tree(self.repo).items() if not name.endswith(".jsonl")}
        return {"store": (stored_memories(self.repo, None), proposals, shared), "files": files}

    def spoil(self, fault, at):
        self._restore()
        return self.again(fault, at)

    def again(self, fault="", at=0):
        ending = in_child(self.act, lambda: Disk(fault, at, self.repo))
        assert ending.code in (None, 0) or ending.text.strip(), "a failure must say why"
        return ending

    def assert_old_or_new(self, ending, where):
        state = self.state()
        assert state["store"] in (self.old["store"], self.new["store"]), where
        for name in {*self.old["files"], *self.new["files"]}:
            assert state["files"].get(name) in (self.old["files"].get(name), self.new["files"].get(name)), (
                where
            )
        if state["store"] == self.old["store"]:
            assert state["files"] == self.old["files"], f"{where}: a file changed with nothing to undo it"
        if ending.code == 0:
            assert state == self.new, f"{where}: acknowledged and lost"

    def assert_recovers(self, where):
        act_here(self.act)
        assert self.state() == self.new, where
        assert_sound()


@pytest.fixture(autouse=True)
def fixed_clock(monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T12:00:00Z")


@pytest.fixture
def proposed(repo, dh):
    """Proposal 1 edits a file, makes one in a new folder and removes one."""
    (repo / "CLAUDE.md").write_bytes(b"- Port 3000\r\n")
    (repo / "CLAUDE.md").chmod(0o666)  # which the umask would not give
    (repo / "old").mkdir()
    (repo / "old" / "notes.md").write_bytes(b"Old\n")
    propose(repo, {"CLAUDE.md": b"- Port 3001\r\n", "docs/new/notes.md": b"New\n", "old/notes.md": None})


@pytest.fixture(params=["apply", "apply --ask", "undo", "private append", "shared append"])
def trial(request, repo, sandbox, dh):
    if request.param.endswith("append"):
        if request.param == "shared append":
            dh("init")
        arguments = {"source_harness": "cursor", "skill_action": "python::cart", "client_dedup_key": "one"}
        return Trial(repo, sandbox, tool("append_node", content=RULE, **arguments))
    request.getfixturevalue("proposed")
    if request.param == "undo":
        dh("apply", 1)
        return Trial(repo, sandbox, command("undo", 2))
    return Trial(repo, sandbox, command(*request.param.split(), 1))


def sample(cases, one_in):
    """A stride that shares no factor with the number of faults gives each of them its turn."""
    return cases if EVERY_STEP else cases[::one_in]


def test_an_operation_is_whole_or_absent_and_repeating_it_completes_it(trial):
    cases = [(fault, at) for at in range(1, trial.steps + 2) for fault in (*FAULTS, *POWER_CUTS)]
    for where in sample(cases, 7):
        trial.assert_old_or_new(trial.spoil(*where), where)
        trial.assert_recovers(where)


def test_the_recovery_can_crash_too(repo, sandbox, proposed):
    trial = Trial(repo, sandbox, command("apply", 1))
    steps = range(1, trial.steps + 1)
    for first, second in sample([(first, second) for first in steps for second in steps[:8]], 11):
        trial.spoil("die", first)
        trial.assert_old_or_new(trial.again(POWER_CUTS[second % 2], second), (first, second))
        trial.assert_recovers((first, second))


def test_a_dream_ends_where_an_undisturbed_one_does(repo, sandbox, taught):
    Session(repo).user("Always use pnpm in this repo.").agent("Yes.").user("the till works in cents").write()
    taught.mind.teach("the till works in cents", RULE)
    trial = Trial(repo, sandbox, command("dream"))
    assert len(stored_memories(repo)) == 2

    for where in sample([(fault, at) for at in range(1, trial.steps + 1) for fault in FAULTS], 13):
        trial.spoil(*where)
        trial.assert_recovers(where)


@pytest.mark.parametrize("has_backup", [True, False])
def test_a_repair_that_dies_can_be_repeated(repo, sandbox, dh, has_backup):
    dh.remember(RULE)
    dh.remember("The till closes at six.")
    expected = stored_memories(repo)
    if not has_backup:
        next(state_path().glob("store.db.backup-*")).unlink()
    with closing(sqlite3.connect(state_path("store.db"))) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'dropped'").fetchone()
    with state_path("store.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    damaged, backup = state_path("store.db").read_bytes(), Backup(sandbox.state)
    repair = command("doctor", "--repair")

    for at in itertools.count(1):
        backup.restore()
        if in_child(repair, lambda at=at: Disk("die", at)).code == 0:
            break
        dh("doctor", "--repair")
        assert stored_memories(repo) == expected, at
        assert damaged in [path.read_bytes() for path in state_path().glob("store.db.damaged-*")]
        assert_sound()
    assert at > 5


def test_sqlite_syncs_each_commit_whatever_its_builds_default(repo, monkeypatch):
    def lax(*arguments, connect=sqlite3.connect, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA synchronous = NORMAL")  # as macOS builds it for WAL
        return db

    monkeypatch.setattr(sqlite3, "connect", lax)
    with open_store(find_project(str(repo)), write=True) as store, open_user_store(write=True) as user:
        for db in (store, user):
            names = ("journal_mode", "synchronous", "fullfsync")
            assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in names] == ["wal", 2, 1]
