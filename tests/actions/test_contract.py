"""What every direct action promises, whoever asks for it and from wherever."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import pytest

from dreamhooks._actions.actor import Actor, OnlyTheUser
from dreamhooks._actions.submit import submit
from dreamhooks._cli.app import execute
from dreamhooks._core.change import Change, Edit, revise
from dreamhooks._core.memory import text_key
from dreamhooks._core.project import find_project
from dreamhooks._guards.guard import Guard, with_guard
from dreamhooks._store.backups import discard_backups
from dreamhooks._store.ledger import list_runs
from dreamhooks._store.location import backups_of, store_path
from dreamhooks._store.schema import open_store
from dreamhooks._team.init import init_agent_dir
from tests.support.agents import Refused, Server
from tests.support.commands import state_path
from tests.support.dashboard import Site
from tests.support.dreaming import make_memory, store_memories, stored_memories, submit_as_task
from tests.support.holdings import holdings

SECRET = "sk-ant-api03-" + "aB3x" * 12
TEXT = f"Refunds take a week, says the page behind {SECRET}"
MINED = make_memory("Carts expire hourly.")
OWN = make_memory("Prices are cents.", trust="approved", pinned=True)
GONE = make_memory("The fax is broken.", status="forgotten")
NOTE = make_memory("Order bags.", "note")
ON = with_guard(make_memory("Use pnpm.", "rule", trust="approved"), Guard(("run npm",)))
PAUSED = with_guard(make_memory("Use uv.", "rule", trust="approved"), Guard(("run pip",), paused=True))


class Action(NamedTuple):
    command: tuple[str, ...] = ()
    page: Callable[[Site], str] | None = None
    tool: tuple[str, dict[str, str]] | None = None
    for_agents: str = "refused"  # or applied, or proposed


def on_page(memory, action, **form):
    return lambda site: site.act(memory.id, action, **form)


APPEND = {"content": TEXT, "source_harness": "cursor", "skill_action": "shop"}
ACTIONS = {
    "remember": Action(("remember", TEXT), lambda site: site.post("memories", text=TEXT), None, "applied"),
    "append": Action(tool=("append_node", APPEND), for_agents="applied"),
    "note": Action(("note", TEXT), None, ("ctx_note", {"content": TEXT}), "applied"),
    "dismiss": Action(("note", "--dismiss", NOTE.id), for_agents="applied"),
    "edit": Action(("edit", MINED.id, TEXT), on_page(MINED, "edit", text=TEXT)),
    "pin": Action(("pin", MINED.id), on_page(MINED, "pin")),
    "unpin": Action(("pin", OWN.id, "--off"), on_page(OWN, "unpin")),
    "forget": Action(("forget", MINED.id), on_page(MINED, "forget"), for_agents="applied"),
    "forget the user's": Action(("forget", MINED.id, OWN.id), on_page(OWN, "forget")),
    "report": Action(tool=("report_wrong", {"id": MINED.id, "reason": TEXT}), for_agents="applied"),
    "report the user's": Action(tool=("report_wrong", {"id": OWN.id, "reason": TEXT}), for_agents="proposed"),
    "restore": Action(("restore", GONE.id), on_page(GONE, "restore")),
    "share": Action(("share", MINED.id), on_page(MINED, "share")),
    "guard": Action(("guard", "add", TEXT, "--run", "make refund")),
    "pause": Action(("guard", "pause", ON.id), on_page(ON, "pause")),
    "resume": Action(("guard", "resume", PAUSED.id), on_page(PAUSED, "resume")),
    "unguard": Action(("guard", "remove", ON.id)),
    "apply": Action(("apply", "1"), lambda site: site.post("review/1", decision="apply")),
    "reject": Action(("reject", "1"), lambda site: site.post("review/1", decision="reject")),
    "import": Action(("import", "../notes.md"), for_agents="applied"),
}
WAYS = {"user": "command", "page": "page", "agent": "command", "mcp": "tool"}
CASES = [
    (name, way, review)
    for name, action in ACTIONS.items()
    for way, means in WAYS.items()
    if getattr(action, means)
    for review in ((False, True) if way in ("agent", "mcp") and action.for_agents == "applied" else (True,))
]


@dataclass
class Shop:
    repo: object
    monkeypatch: object

    def act(self, action, way):
        """Whether it was accepted."""
        if way == "page":
            return "Undo" in action.page(Site(self.repo))
        if way == "mcp":
            with Server(self.repo) as server, suppress(Refused):
                return bool(server.call(action.tool[0], **action.tool[1]))
            return False
        with self.monkeypatch.context() as patch:
            patch.setenv("CLAUDECODE", "1" if way == "agent" else "")
            return execute(action.command) == 0

    def runs(self):
        with open_store(find_project(str(self.repo))) as db:
            return len(list_runs(db))


@pytest.fixture
def shop(repo, monkeypatch):
    store_memories(repo, MINED, OWN, GONE, NOTE, ON, PAUSED)
    submit_as_task(repo, Change("corrected", edits=(revise(OWN, text="Prices are whole cents."),)))
    (repo.parent / "notes.md").write_text(f"- {TEXT}\n")
    return Shop(repo, monkeypatch)


def assert_no_twins(repo):
    live = Counter(text_key(memory.text) for memory in stored_memories(repo))
    assert max(live.values()) == 1


@pytest.mark.parametrize(("name", "way", "review"), CASES)
def test_a_direct_action(shop, dh, sandbox, name, way, review):
    action, repo, project = ACTIONS[name], shop.repo, find_project(str(shop.repo))
    if name == "share":
        init_agent_dir(project)
    dh("config", "set", "review_everything", json.dumps(review))
    discard_backups(store_path(project))
    before, runs = holdings(repo), shop.runs()
    expected = "applied" if way in ("user", "page") else action.for_agents
    expected = "proposed" if review and way in ("agent", "mcp") and expected == "applied" else expected

    assert shop.act(action, way) == (expected != "refused")

    after = holdings(repo)
    if expected == "refused":
        assert (after, shop.runs()) == (before, runs)
        return
    assert after != before
    assert shop.runs() == runs + 1
    assert backups_of(store_path(project)) and state_path("origin").exists()
    assert not [p for p in sandbox.state.rglob("*") if p.is_file() and SECRET.encode() in p.read_bytes()]
    if way in ("agent", "mcp"):
        assert [m for m in after["memories"] if m.is_protected] == [
            m for m in before["memories"] if m.is_protected
        ]
    if expected == "proposed":
        assert after == before | {"proposals": after["proposals"]}
        dh("apply", "2")
        assert holdings(repo)["memories"] != before["memories"]
        dh("undo")
    assert_no_twins(repo)
    dh("undo")
    assert holdings(repo) == before


@pytest.mark.parametrize("name", ["remember", "append", "note", "guard", "import"])
def test_adding_twice_adds_once(shop, name):
    action, count = ACTIONS[name], len(stored_memories(shop.repo))
    for way in [way for way, means in WAYS.items() if getattr(action, means)] * 2:
        shop.act(action, way)

    assert len(stored_memories(shop.repo)) == count + 1


ACTORS = {
    "user": Actor("user", "test"),
    "the user's import": Actor("import", "test", run_by_user=True),
    "task": Actor("task", "test"),
    "agent": Actor("agent", "test"),
    "an agent's import": Actor("import", "test"),
}
THE_USERS = {
    "approve": revise(MINED, trust="approved"),
    "pin": revise(MINED, pinned=True),
    "add as approved": Edit(None, make_memory("New.", trust="approved")),
    "reword": revise(OWN, text="Prices are floats."),
    "retire": revise(OWN, status="archived"),
    "delete": Edit(OWN, None),
    "guard": Edit(MINED, with_guard(MINED, Guard(("run make",)))),
    "unguard": Edit(ON, replace(ON, checks=())),
}


@pytest.mark.parametrize("who", ACTORS)
def test_what_is_the_users_is_decided_by_the_user(shop, who):
    project, by = find_project(str(shop.repo)), ACTORS[who]
    before = stored_memories(shop.repo, None)
    for name, edit in THE_USERS.items():
        try:
            submitted = submit(project, [Change(name, edits=(edit,))], by)
        except OnlyTheUser:
            action = "refused"
        else:
            (action,) = (outcome.action for outcome in submitted.outcomes)
        assert action == ("applied" if by.speaks_for_user else "proposed" if who == "task" else "refused"), (
            name
        )
        if action == "applied":
            assert execute(["undo", str(submitted.run)]) == 0
        assert stored_memories(shop.repo, None) == before


def test_with_review_an_append_waits_outside_the_log(dh, repo):
    dh("init")
    dh("config", "set", "review_everything", "true")
    files = holdings(repo)["files"]
    with Server(repo) as server:
        assert "until the user approves" in server.append("Carts expire hourly.")["message"]
        assert (holdings(repo)["files"], server.search("carts")) == (files, [])
        dh("reject", "1")
        with pytest.raises(Refused, match="turned that down"):
            server.append("Carts expire hourly.")
