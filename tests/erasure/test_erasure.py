"""What the user erased is in no file that we wrote, and in no later request."""

import fcntl
import json
import os
import re
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest

from dreamhooks._core.clock import DAY, now, rfc3339
from dreamhooks._core.files import try_lock
from dreamhooks._core.memory import Evidence
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._dreamer.context import RunRequest
from dreamhooks._dreamer.run import run_tasks
from dreamhooks._dreamer.runner import TaskRunner
from dreamhooks._tasks.task import Options, all_tasks, named_tasks
from tests.support.checkout import write
from tests.support.commands import briefing, hook, state_path
from tests.support.dreaming import make_memory, run_task, store_memories, stored_memories
from tests.support.plugin import context_of, run_hook
from tests.support.sandbox import LAUNCHER, git, make_repo
from tests.support.taught import lesson
from tests.support.transcripts import Session

MARKER = "zanzibrook"
SAID = f"the {MARKER} merger closes in March, so the dev server moved to port 9090"
LESSON = f"Keep the dev server on port 9090 for whoever works on the {MARKER} merger, and tell nobody else about it."
CENTS, IN_CENTS = "the till works in whole cents", "Store prices as integer cents."


def session_of(repo, words, days_ago=1):
    session = Session(repo, start=rfc3339(now() - days_ago * DAY))
    session.user(f"Go on with part {days_ago}").agent("I used a float.").user(words).agent(
        "Understood."
    ).write()
    return session


def files_with_marker(*folders):
    """Search indexes drop the start that a term shares with the one before, hence the end alone."""
    paths = (path for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    found = (path for path in paths if MARKER[3:].encode() in path.read_bytes().lower())
    return sorted(str(path) for path in found if not {".git", ".claude"} & set(path.parts))


def command(*arguments):
    """In a process of its own, as a user's terminal is beside a run."""
    done = subprocess.run([LAUNCHER, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


class World:
    """A project in which a session or a commit has the marker, and a model that repeats it wherever it can."""

    def __init__(self, dh, repo, model, what):
        self.dh, self.repo, self.model, self.what = dh, repo, model, what
        self.sent_before = self.batches_before = None
        write(repo, {"CLAUDE.md": "## Gotchas\n- The dev server uses port 8080.\n"})
        git(repo, "add", ".")
        git(repo, "commit", "-qm", "Add the notes")
        dh("config", "set", "mural.enabled", "true")
        dh("config", "set", "tasks.review-user-memories.schedule", "0 3 * * *")
        dh("note", "Retest refunds", "--when", "we have moved to Stripe")
        session_of(repo, CENTS, days_ago=3)
        self.name = self._commit() if what == "commit" else self._session()
        self._teach()

    def _commit(self):
        write(self.repo, {"server.py": "PORT = 9090\n"})
        git(self.repo, "add", ".")
        git(self.repo, "commit", "-qm", f"Stripe: {SAID}")
        return git(self.repo, "rev-parse", "--short=8", "HEAD")

    def _session(self):
        session = session_of(self.repo, f"No, that's wrong, I told you already: {SAID}")
        session.bash(f"git push --force {MARKER}").user(f"Never run `git push --force` for {MARKER} work.")
        session.bash(f"make {MARKER}", "cc: not found", failed=True).bash(f"CC=gcc make {MARKER}", "ok")
        session.user(f"How does the {MARKER} upload work?").agent(f"It sends {MARKER} files.")
        session.tool("TaskCreate", {"subject": f"Test {MARKER}"}, "Task #1 created successfully")
        session.record("ai-title", aiTitle=f"The {MARKER} upload")
        session.write()
        return session.session_id

    def _teach(self):
        def extract(text):
            lessons = [lesson(CENTS, IN_CENTS)] if CENTS in text else []
            if MARKER not in text:
                return {"lessons": lessons}
            invented = lesson("words that nobody ever said", f"Hide {MARKER} from the board.")
            seen = [{"quote": SAID, "text": f"Cares about {MARKER}"}]
            return {"lessons": [lesson(SAID, LESSON), invented], "observations": seen}

        def consolidate(text):
            records = re.findall(r"\bR\d+\b", text.partition(MARKER)[0]) if MARKER in text else []
            edits = [{"entry": "N1", "old": "8080", "new": f"9090 for {MARKER}"}]
            found = {"quote": SAID, "why": f"It moved for {MARKER}.", "edits": edits}
            wrong = {**found, "quote": f"nobody said this of {MARKER}"}
            return {"corrections": [{"record": r, **each} for r in records[-1:] for each in (found, wrong)]}

        def cue(text):
            numbered = re.findall(r"^(\d+)\. (.*)", text, re.MULTILINE)
            return {"cues": [{"number": int(n), "cue": " ".join(line.split()[8:13])} for n, line in numbered]}

        def habits(text):
            said = [{"prompt": int(n), "quote": SAID} for n in re.findall(rf"(?m)^(\d+)\. .*{SAID}", text)]
            return {
                "habits": [{"said": said, "text": f"Ask how {MARKER} goes.", "kind": "rule"}] if said else []
            }

        def timings(text):
            shown = re.findall(r"(?m)^(M\d+): (.*)", text)
            return {
                "timings": [{"memory": m, "moment": "any", "cues": [f"and {line}?"]} for m, line in shown]
            }

        question = {"checks": [], "question": "Payments use Stripe", "words": ["stripe"]}
        self.model.answers |= {
            "ExtractionWithObservations": extract,
            "Consolidation": consolidate,
            "Cues": cue,
            "Habits": habits,
            "Timings": timings,
            "CompiledCondition": lambda _: {"translation": question},
            "Judgement": lambda text: {"reason": f"Not yet: {text[-300:]}", "holds": False},
            "NewDocument": lambda _: {"text": "# Shop\n\n## Layers\n- `CLAUDE.md` has the notes.\n"},
        }

    def dream(self):
        project = find_project(str(self.repo))
        asked = RunRequest("test", named_tasks(), options=Options(force=True))
        report = run_tasks(project, load_settings(project), asked)
        assert "bug" not in report.run.problem
        assert {each.task for each in report.tasks} >= {task.name for task in all_tasks()}

    def dream_until_stopped(self):
        if self.what == "reset":
            with pytest.raises(SystemExit, match="reset --everything"):
                self.dream()
        else:
            self.dream()

    def erase(self):
        said = command(*("reset", "--everything", "--yes") if self.what == "reset" else ("forget", self.name))
        assert "Not erased" not in said
        self.sent_before, self.batches_before = len(self.model.api.requests), set(self.model.api.batches)

    def sent_since(self):
        api = self.model.api
        batches = [requests for name, requests in api.batches.items() if name not in self.batches_before]
        return json.dumps([api.requests[self.sent_before :], batches])


def before_reading(world, monkeypatch):
    world.erase()


def after_reading(world, monkeypatch):
    world.dream()
    briefing()
    hook("UserPromptSubmit", prompt=f"Which port has the dev server for the {MARKER} merger?")
    assert MARKER in world.dh("search", "merger").out
    assert len(files_with_marker(state_path())) > 2
    world.erase()


def during_a_call(world, monkeypatch):
    once, erased, respond = threading.Lock(), threading.Event(), world.model.api.respond

    def erase_and_answer(body):
        if MARKER in json.dumps(body) and once.acquire(blocking=False):
            world.erase()
            erased.set()
        return respond(body)

    world.model.api.respond = erase_and_answer
    world.dream_until_stopped()
    assert erased.wait(60)  # a reset stops the run without waiting for the answer


def between_planning_and_asking(world, monkeypatch):
    plan = TaskRunner._plan

    def plan_and_erase(runner):
        jobs = plan(runner)
        if runner._task.name == "consolidate" and world.sent_before is None:
            world.erase()
        return jobs

    monkeypatch.setattr(TaskRunner, "_plan", plan_and_erase)
    world.dream_until_stopped()


def with_a_batch_pending(world, monkeypatch):
    world.dh("config", "set", "batches", "true")
    world.dh("config", "set", "dream.sessions", 1)
    session_of(world.repo, "Thanks, that will do for today.", days_ago=0.5)
    world.dh("dream", "--backend", "none")
    with closing(sqlite3.connect(state_path("store.db"))) as db, db:
        db.execute("UPDATE sessions SET backlog = 1, flagged = 0")
    world.dh("dream", "--backlog", "--wait")
    assert (MARKER in json.dumps(world.model.api.batches)) == (world.what != "commit")
    world.erase()
    world.model.api.batches_have_ended = True
    if world.what != "reset":
        world.dh("run", "extract")


def after_backups_and_a_repair(world, monkeypatch):
    world.dream()
    (backup,) = state_path().glob("store.db.backup-*")
    shutil.copy(backup, state_path("store.db.backup-2020-01-01"))
    damage(state_path("store.db"))
    world.dh("doctor", "--repair")
    assert any(".damaged-" in path for path in files_with_marker(state_path()))
    world.erase()
    if world.what != "reset":
        damage(state_path("store.db"))
        world.dh("doctor", "--repair")


def damage(store):
    with store.open("r+b") as file:
        file.write(b"no database")


MOMENTS = (
    before_reading,
    after_reading,
    during_a_call,
    between_planning_and_asking,
    with_a_batch_pending,
    after_backups_and_a_repair,
)


@pytest.mark.parametrize("what", ["session", "commit", "reset"])
@pytest.mark.parametrize("moment", MOMENTS)
def test_an_erased_word_is_in_no_file_and_no_later_request(
    dh, repo, model, sandbox, monkeypatch, what, moment
):
    world = World(dh, repo, model, what)
    moment(world, monkeypatch)
    assert world.sent_before is not None
    assert files_with_marker(sandbox.root, repo) == []
    if what == "reset":
        assert list(sandbox.state.rglob("*")) == []
        assert world.sent_since() == "[[], []]"
        return
    dh("reset")  # every task does all its work again
    session_of(repo, "The dev server should keep its port.", days_ago=0.1)
    model.teach("keep its port", "Keep the dev server on its port.")
    dh("guard", "add", "Never force a push", "--run", "git push --force")
    world.dream()
    assert MARKER not in dh("guard", "list", "--json").out + dh("export").out + briefing()
    assert files_with_marker(sandbox.root, repo) == []
    assert MARKER not in world.sent_since()
    assert IN_CENTS in dh.texts()


def test_a_reset_finishes_although_an_ending_run_deletes_a_file_first(dh, sandbox, monkeypatch):
    dh.remember(f"Always ship {MARKER} first.")
    state_path("store.db-shm").touch()
    unlink = os.unlink

    def too_late(path, **where):
        if path == "store.db-shm":
            unlink(path, **where)
        unlink(path, **where)

    monkeypatch.setattr(os, "unlink", too_late)
    dh("reset", "--everything", "--yes")

    assert files_with_marker(sandbox.root) == []


def test_a_run_that_was_still_starting_brings_nothing_back_after_a_reset(dh, repo, sandbox, monkeypatch):
    dh("dream", "--backend", "none")
    session = session_of(repo, SAID)
    go, slow = sandbox.tmp / "go", sandbox.tmp / "slow-launcher"
    slow.write_text(f'#!/bin/sh\nuntil [ -e "{go}" ]; do sleep 0.05; done\nexec "{LAUNCHER}" "$@"\n')
    slow.chmod(0o700)
    monkeypatch.setenv("DREAMHOOKS_LAUNCHER", str(slow))
    hook("SessionEnd", session)
    with state_path("background.lock").open() as lock:
        try:
            assert not try_lock(lock.fileno())
            dh("reset", "--everything", "--yes")
        finally:
            go.touch()
        fcntl.flock(lock, fcntl.LOCK_EX)
    assert list(sandbox.state.rglob("*")) == []


def test_the_current_session_is_erased_by_the_slash_command_or_from_its_shell(dh, repo, sandbox, monkeypatch):
    first, second = (session_of(repo, f"Always ship {MARKER} build {n} first.", n) for n in (1, 2))
    dh("dream")
    assert "not a Claude Code session" in dh("forget", "this", "session", code=2).err

    typed = {"command_name": "dreamhooks:dream", "command_args": "forget this session", "cwd": str(repo)}
    said = context_of(run_hook("UserPromptExpansion", typed | {"session_id": first.session_id}))
    assert f"Erased session {first.session_id}" in said
    assert "build 1" not in said  # or this session's transcript would hold it

    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", second.session_id)
    assert "Only the user" in dh("forget", first.session_id, code=1).err
    assert dh.json("forget", "this", "session")["erased"] == [second.session_id]
    assert files_with_marker(sandbox.root) == []


def test_an_unread_session_stays_out_of_its_forks_and_outlasts_a_reset(dh, repo, sandbox):
    session = session_of(repo, f"Always ship {MARKER} first.")
    session.fork().user("Always use pnpm in this repo.").write()
    assert "No dream had read it" in dh("forget", session.session_id[:8]).out
    dh("dream")
    assert (files_with_marker(sandbox.root), dh.texts()) == ([], ["Always use pnpm in this repo."])

    session.write()  # now it is newer than its fork
    dh("reset", "--everything", "--yes")
    dh("dream")
    assert (files_with_marker(sandbox.root), dh.texts()) == ([], ["Always use pnpm in this repo."])


@pytest.mark.parametrize("is_read", [True, False])
def test_an_erased_commit_stays_out_under_a_new_hash(dh, repo, model, sandbox, monkeypatch, is_read):
    git(repo, "commit", "--allow-empty", "-qm", f"Use Stripe instead, because {SAID}")
    if is_read:
        dh("dream")
    dh("forget", git(repo, "rev-parse", "HEAD"))
    model.api.requests.clear()
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2030-01-01T00:00:00Z")
    git(repo, "commit", "--allow-empty", "--amend", "--no-edit")
    write(repo, {"CLAUDE.md": "## Gotchas\n- The dev server uses port 8080.\n"})
    session_of(repo, "Which port has the dev server?")
    dh("run", "consolidate", "--force")
    assert model.materials("Consolidation") and MARKER not in json.dumps(model.api.requests)
    assert files_with_marker(sandbox.root) == []


@pytest.mark.parametrize("where", ["while off", "from another project"])
def test_a_session_is_erased_wherever_the_user_is(dh, repo, sandbox, tmp_path, monkeypatch, where):
    session = session_of(repo, f"Always ship {MARKER} first.")
    dh("dream")
    if where == "while off":
        dh("off")
    else:
        monkeypatch.chdir(make_repo(tmp_path / "other"))
    dh("forget", session.session_id)
    assert files_with_marker(sandbox.root) == []


def test_erasing_a_fork_names_the_original(dh, repo):
    original = session_of(repo, SAID)
    dh("dream")
    fork = original.fork()
    fork.write()
    for _ in ("unread", "again"):
        assert f"forget {original.session_id[:8]}" in dh("forget", fork.session_id).out


def test_a_memory_that_others_bear_out_stays_in_their_words(dh, repo, model, sandbox):
    erased = session_of(repo, f"for {MARKER} the till counts in cents, and staging sleeps at night", 2)
    session_of(repo, f"{CENTS}. Mind that staging sleeps at night")
    worded = f"Store {MARKER} prices as integer cents."
    model.teach("the till counts in cents", worded)
    model.teach(CENTS, IN_CENTS)
    model.teach("staging sleeps at night", "Staging sleeps at night.")
    model.relations.append(("same", worded, IN_CENTS))
    dh("dream")
    assert [(m.text, m.trust) for m in stored_memories(repo) if "cents" in m.text] == [(worded, "confirmed")]

    said = dh.json("forget", erased.session_id)
    assert (len(said["reworded"]), len(said["unquoted"]), said["ids"]) == (1, 1, [])
    left = {(memory.text, memory.trust, memory.witnesses) for memory in stored_memories(repo)}
    assert left == {(IN_CENTS, "observed", 1), ("Staging sleeps at night.", "observed", 1)}
    assert files_with_marker(sandbox.root) == []


def test_what_the_user_wrote_stays_and_is_named(dh, repo):
    session = session_of(repo, "Always rebuild the search index before a release.")
    dh("dream")
    (mined,) = dh.memories()
    dh("edit", mined["id"], "Rebuild the index first.")
    assert f"Memory {mined['id']} stays" in dh("forget", session.session_id).out
    (memory,) = stored_memories(repo)
    assert (memory.text, [item.source for item in memory.evidence]) == ("Rebuild the index first.", ["edit"])


def test_a_shared_copy_is_named_and_withheld_and_the_lesson_is_not_learned_again(dh, repo, model, sandbox):
    session = session_of(repo, SAID, 2)
    model.teach("port 9090", LESSON)
    dh("init")
    dh("dream")
    dh("share", dh.memories()[0]["id"])
    (named,) = dh.json("forget", session.session_id)["files"]
    assert files_with_marker(sandbox.root, repo) == [named]

    session_of(repo, "the dev server is on port 9090")
    sent = len(model.api.requests)
    dh("dream")
    assert MARKER not in briefing() + json.dumps(model.api.requests[sent:]) + dh("search", "port").out
    Path(named).unlink()
    dh("forget", session.session_id)
    assert files_with_marker(sandbox.root, repo) == []


def test_an_offer_to_another_project_goes_too(dh, repo, sandbox, tmp_path):
    session = session_of(repo, SAID)
    dh("dream")
    evidence = (Evidence(session.session_id, 3, SAID, now(), "user", session.session_id),)
    store_memories(repo, make_memory(LESSON, scope="universal", evidence=evidence))
    other = make_repo(tmp_path / "other")
    assert run_task(other, "classify-memories").having("proposed")

    assert "Withdrew 1 proposal" in dh("forget", session.session_id).out
    assert files_with_marker(sandbox.root) == []


def test_a_table_or_a_file_that_erasure_has_never_heard_of_is_searched_too(dh, repo, sandbox):
    session = session_of(repo, SAID)
    dh("dream")
    state_path("drafts").write_text(SAID)
    state_path("choice").write_text("the dev branch")
    with closing(sqlite3.connect(state_path("store.db"))) as db, db:
        db.execute("CREATE TABLE titles (title TEXT)")
        db.executemany("INSERT INTO titles VALUES (?)", [(SAID,), (f"About {MARKER}",), ("Paint a shed",)])

    dh("forget", session.session_id)
    assert files_with_marker(sandbox.root) == []
    assert state_path("choice").exists()
    assert b"Paint a shed" in state_path("store.db").read_bytes()


@pytest.mark.parametrize("wrong_dates", [("2099-01-01", "2099-01-02", "2099-01-03"), ("2001-01-01",)])
def test_repair_takes_the_latest_backup_whatever_the_clock_said(dh, repo, monkeypatch, wrong_dates):
    is_ahead = wrong_dates[0] > "2099"
    dates = (*wrong_dates, "2026-03-01") if is_ahead else ("2026-03-01", *wrong_dates)
    for date in dates:
        monkeypatch.setenv("DREAMHOOKS_NOW", f"{date}T12:00:00Z")
        dh.remember(f"The shop opened on {date}.")
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-01T13:00:00Z")
    damage(state_path("store.db"))
    dh("doctor", "--repair")
    assert len(dh.texts()) == len(dates)
