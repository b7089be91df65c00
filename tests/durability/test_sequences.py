"""Seeded sequences of commands and git operations, and what must hold after each step."""

import contextlib
import random
import shutil

import pytest

from dreamhooks._core.project import find_project
from dreamhooks._store.ledger import list_runs
from dreamhooks._store.proposals import list_proposals
from dreamhooks._store.schema import open_store
from tests.durability.faults import act_here, command
from tests.durability.parts import assert_sound, propose, work_tree
from tests.support.agents import event, log_events
from tests.support.checkout import commit, write
from tests.support.commands import state_path
from tests.support.dreaming import stored_memories
from tests.support.sandbox import git

WORDS = ("till", "shelf", "refund", "invoice", "novel", "courier", "ledger", "voucher")


def sentence(rng, number):
    return f"The {' '.join(rng.sample(WORDS, 3))} is item{number}."


def act_at_random(rng, repo, number):
    """A command that a user might type. Some are refused, which must change nothing."""
    ids = [memory.id for memory in stored_memories(repo, None)] or ["none"]
    name = rng.choice(["remember"] * 3 + ["edit", "pin", "forget", "restore", "share", "note", "file"])
    if name == "file":
        lines = [rng.choice([b"- a\r\n", b"- b\n", b"\xff"]) for _ in range(4)]
        propose(repo, {"CLAUDE.md": b"".join([*lines, b"%d" % number])})
        return "apply", len(all_proposals(repo))
    if name in ("remember", "note"):
        return name, sentence(rng, number)
    return name, rng.choice(ids), *([sentence(rng, number)] if name == "edit" else [])


def all_proposals(repo):
    with open_store(find_project(str(repo))) as db:
        return list_proposals(db, None)


def newest_run(repo):
    with open_store(find_project(str(repo))) as db:
        return list_runs(db, 1)[0].id


@pytest.mark.parametrize("seed", range(4))
def test_undo_walks_back_through_every_state_and_undoing_it_walks_forward(repo, dh, seed):
    def state():
        return stored_memories(repo, None), work_tree(repo)

    rng = random.Random(seed)
    dh("init")
    states, runs = [state()], []
    for number in range(14):
        code = act_here(command(*act_at_random(rng, repo, number)))
        if state() != states[-1]:
            assert code == 0
            states.append(state())
            runs.append(newest_run(repo))
    assert len(runs) > 5

    undoings = []
    for run, expected in zip(runs[::-1], states[-2::-1], strict=True):
        dh("undo", run)
        assert state() == expected
        undoings.append(newest_run(repo))
    for undoing, expected in zip(undoings[::-1], states[1:], strict=True):
        dh("undo", undoing)
        assert state() == expected
    for run in rng.sample(runs, len(runs)):  # out of order, each is whole or refused
        before = state()
        assert (act_here(command("undo", run)) == 0) == (state() != before)
    assert_sound()


@pytest.mark.parametrize("seed", range(2))
def test_rebuilt_caches_answer_as_the_incremental_ones_did(repo, dh, seed, monkeypatch):
    def answers():
        return dh("brief").out, [dh.json("search", word) for word in WORDS[:4]]

    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T12:00:00Z")
    rng = random.Random(seed)
    dh("init")
    commit(repo, {"limits.py": "MAX_ITEMS = 50\n"})
    dh.remember("The till's `MAX_ITEMS` in limits.py is 50.")
    for number in range(16):
        act_here(command(*(["undo"] if rng.random() < 0.15 else act_at_random(rng, repo, number))))
        if rng.random() < 0.3:
            log_events(repo, event(number, content=sentence(rng, number)))
            write(repo, {"limits.py": f"MAX_ITEMS = {rng.choice([50, 600])}\n"})
        incremental = answers()
        if number % 4 == 3:
            aside = state_path("cache").rename(state_path("aside"))
            assert answers() == incremental, number
            shutil.rmtree(state_path("cache"))
            aside.rename(state_path("cache"))
    assert all(found["memories"] for found in incremental[1])


class Team:
    """Adds and removes memories between git operations, and knows what each branch should hold."""

    def __init__(self, repo, dh, rng):
        self.repo, self.dh, self.rng = repo, dh, rng
        self.branch, self.committed = "main", {"main": set(), "side": set()}
        self.private, self.forgotten, self.number = set(), set(), 0
        dh("init")
        commit(repo)
        git(repo, "branch", "side")

    @property
    def other(self):
        return "side" if self.branch == "main" else "main"

    def text(self):
        self.number += 1
        return sentence(self.rng, self.number)

    def assert_holds(self):
        expected = (self.private | self.committed[self.branch]) - self.forgotten
        assert set(self.dh.texts()) == expected
        assert {
            each["text"] for each in self.dh.json("search", *WORDS, "--limit", 50)["memories"]
        } == expected

    def append(self):
        log_events(self.repo, event(self.number, content=(text := self.text())))
        self.save(text)

    def share(self):
        self.dh("share", self.dh.remember(text := self.text()))
        self.private.add(text)
        self.save(text)

    def save(self, text):
        commit(self.repo)
        self.committed[self.branch].add(text)

    def forget(self):
        for memory in self.dh.memories()[:1]:
            self.dh("forget", memory["id"])
            self.forgotten.add(memory["text"])

    def switch(self):
        git(self.repo, "switch", "--quiet", self.other)
        self.branch = self.other

    def merge(self):
        git(self.repo, "merge", "--quiet", "--no-edit", self.other)
        self.committed[self.branch] |= self.committed[self.other]

    def rebase(self):
        git(self.repo, "rebase", "--quiet", self.other)
        self.committed[self.branch] |= self.committed[self.other]

    def stash(self):
        self.dh("share", self.dh.remember(text := self.text()))
        self.private.add(text)
        git(self.repo, "stash", "--quiet", "--include-untracked")
        self.assert_holds()
        git(self.repo, "stash", "pop", "--quiet")
        self.save(text)

    def clean(self):
        """Takes the file of a shared memory that was never committed. It is still the user's."""
        self.dh("share", self.dh.remember(text := self.text()))
        self.private.add(text)
        git(self.repo, "clean", "-fdxq")

    def remove_worktree(self):
        tree = self.repo.with_name("tree")
        git(self.repo, "worktree", "add", "--quiet", tree, self.other)
        with contextlib.chdir(tree):
            self.dh.remember(text := self.text())
            self.private.add(text)
            assert set(self.dh.texts()) == (self.private | self.committed[self.other]) - self.forgotten
        git(self.repo, "worktree", "remove", "--force", tree)


@pytest.mark.parametrize("seed", range(3))
def test_git_loses_no_memory_and_brings_no_forgotten_one_back(repo, dh, seed):
    rng = random.Random(seed)
    team = Team(repo, dh, rng)
    steps = ["append", "switch"] * 3 + ["share", "forget", "merge", "rebase"] * 2
    steps += ["stash", "clean", "remove_worktree"]
    for step in rng.sample(steps, len(steps)):
        getattr(team, step)()
        team.assert_holds()
    dh("dream", "--backend", "none")
    team.assert_holds()
