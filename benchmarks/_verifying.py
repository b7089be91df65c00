"""The part of benchmarks/freshness.py that needs a model: `map-memories` at OLD, then `verify` at NEW."""

import json
import sys
import time
from collections import Counter
from contextlib import redirect_stdout
from unittest import mock

from benchmarks.repeats._answers import BYTES_PER_TOKEN
from dreamhooks._cli.app import execute
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.memory import Memory, memory_id
from dreamhooks._core.settings import load_settings
from dreamhooks._dreamer.model_access import ModelAccess
from dreamhooks._dreamer.run import RunRequest, run_tasks
from dreamhooks._models.protocol import Reply, Usage
from dreamhooks._store.ledger import start_run
from dreamhooks._store.memories import get_memory
from dreamhooks._store.schema import open_store
from dreamhooks._store.writer import apply_change, writing
from dreamhooks._tasks.task import find_task


class QueueModel:
    name = default_model = "replay"
    payer = "nobody (answers are replayed)"
    is_local = False

    def __init__(self, queue):
        self.queue = queue
        self.tokens, self.memories = Counter(), Counter()

    def complete(self, request):
        answer = json.dumps(
            self.queue.wait(self.queue.post(request.instructions, request.material, request.schema))
        )
        title = request.schema["title"]
        whole = request.instructions + request.material + json.dumps(request.schema) + answer
        self.tokens[title] += len(whole.encode()) // BYTES_PER_TOKEN
        self.memories[title] += request.material.count("<memory label=")
        return Reply(answer, Usage(0, 0, 0.0))

    def close(self):
        pass


def store(cases, project):
    """Stores the cases as mined memories, with the anchors that their wording gave."""
    # Answers that are written one by one are slow, and the budget would cut the run short.
    limits = {f"tasks.{task}.timeout_minutes": "1440" for task in ("map-memories", "verify")}
    for key, value in (limits | {"budget.daily_dollars": "1000", "budget.daily_tokens": "10000000"}).items():
        with redirect_stdout(None):
            execute(["config", "set", key, value])
    memories = [
        Memory(memory_id(n), c.text, c.kind, "model", time.time(), mapped=bool(c.anchors), anchors=c.anchors)
        for n, c in enumerate(cases)
    ]
    with open_store(project, write=True) as db, writing(db):
        stored = Change("stored", edits=tuple(Edit(None, memory) for memory in memories))
        apply_change(db, start_run(db, "benchmark", "done"), "benchmark", stored)


def run(tasks, cases, project, model):
    """The memory of each case after those tasks."""
    request = RunRequest("benchmark", [find_task(task) for task in tasks])
    with mock.patch.object(ModelAccess, "_choose", return_value=model):
        report = run_tasks(project, load_settings(project), request)
    refuted = report.having("refuted")
    for entry in refuted:
        print(f"  refuted: {entry.why}: {entry.change.summary[:100]}")
    for task in (each for each in report.tasks if each.state != "done"):
        print(f"  {task.task} did not finish: {task.reason}")
        if not refuted:  # a refuted answer is a result, and its memory is counted as it stands
            sys.exit(1)
    with open_store(project) as db:
        return [get_memory(db, memory_id(n)) for n in range(len(cases))]
