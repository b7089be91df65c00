"""Runs tasks through the real runner, gate and store, with a scripted model."""

import json
from contextlib import nullcontext
from dataclasses import replace
from unittest import mock

from dreamhooks._actions.actor import Actor
from dreamhooks._actions.submit import OpenRun, submit
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.clock import now
from dreamhooks._core.memory import Evidence, Memory, memory_id
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._dreamer.context import RunRequest
from dreamhooks._dreamer.model_access import ModelAccess
from dreamhooks._dreamer.run import run_tasks
from dreamhooks._models.protocol import Reply, Usage
from dreamhooks._store.ledger import start_run
from dreamhooks._store.memories import select_memories
from dreamhooks._store.profile import changing_profile_for, is_profile
from dreamhooks._store.schema import open_store
from dreamhooks._store.writer import apply_change, writing
from dreamhooks._tasks.task import find_task


class ScriptedModel:
    """Answers by the name of the answer type: `ScriptedModel(Extraction={...})`.

    An answer is an object, raw text, an exception to raise, or a function from the material to one of those.
    """

    name = "scripted"
    payer = "nobody (a script)"
    default_model = "claude-haiku-5-5"
    is_local = False

    def __init__(self, **answers):
        self.answers = answers
        self.requests = []

    def complete(self, request):
        self.requests.append(request)
        answer = self.answers.get(request.schema["title"], "unscripted")
        answer = answer(request.material) if callable(answer) else answer
        if isinstance(answer, BaseException):
            raise answer
        return Reply(answer if isinstance(answer, str) else json.dumps(answer), Usage(1000, 100, 0.00015))

    def close(self):
        pass

    def materials(self, title):
        return [request.material for request in self.requests if request.schema["title"] == title]


def run_task(folder, names, model=None, **request):
    """Run one task or a list of them, and return the report. With no model the back end is `none`."""
    project = find_project(str(folder))
    tasks = [find_task(name) for name in ([names] if isinstance(names, str) else names)]
    with mock.patch.object(ModelAccess, "_choose", return_value=model):
        return run_tasks(project, load_settings(project), RunRequest("test", tasks, **request))


def make_memory(text, kind="fact", **fields):
    """A mined memory with one quote."""
    evidence = (Evidence(f"session-{memory_id(text)}", 1, text, fields.pop("at", now())),)
    return replace(Memory(memory_id(text), text, kind, "model", now(), evidence=evidence), **fields)


def store_memories(folder, *memories):
    with open_store(find_project(str(folder)), write=True) as db, writing(db):
        run = start_run(db, "test", "done")
        with changing_profile_for(db) if any(map(is_profile, memories)) else nullcontext() as user_wide:
            for memory in memories:
                apply_change(db, run, "test", Change("stored", edits=(Edit(None, memory),)), user_wide)
    return memories


def stored_memories(folder, status="active"):
    """Pass None for every status."""
    with open_store(find_project(str(folder))) as db:
        return select_memories(db, "WHERE ?1 IS NULL OR status = ?1 ORDER BY id", (status,))


def submit_as_task(folder, *changes, review=False):
    """Returns the keys of the jobs that are finished now."""
    project = find_project(str(folder))
    with open_store(project, write=True) as db:
        within = OpenRun(db, start_run(db, "test", "done"), review)
        outcomes = submit(project, changes, Actor("task", "test"), within).outcomes
    return {key for each in outcomes if each.action != "refuted" for key in each.change.jobs}
