"""The part of benchmarks/freshness.py that runs `verify` and counts its prompt tokens."""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from unittest import mock

from benchmarks.replay import FolderModel
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.memory import Memory, memory_id
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._core.tokens import estimate_tokens
from dreamhooks._dreamer.model_access import ModelAccess
from dreamhooks._dreamer.run import RunRequest, run_tasks
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._models.protocol import Refused, Reply, Usage
from dreamhooks._store.ledger import start_run
from dreamhooks._store.memories import get_memory
from dreamhooks._store.schema import open_store
from dreamhooks._store.writer import apply_change, writing
from dreamhooks._tasks.task import find_task

MEMORY = re.compile(r'<memory label="(M\d+)".*?</memory>', re.S)


def git(repo, *args):
    done = subprocess.run(["git", "-C", str(repo), *args], capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"git {args[0]} failed: {done.stderr.strip()}")
    return done.stdout


class CountingModel(FolderModel):
    def __init__(self, folder):
        super().__init__(folder)
        self.shared, self.alone = [], []

    def complete(self, request):
        overhead = estimate_tokens(request.instructions + json.dumps(request.schema))
        sizes = {found[1]: estimate_tokens(found[0]) for found in MEMORY.finditer(request.material)}
        self.shared += [size + overhead / len(sizes) for size in sizes.values()]
        self.alone += [size + overhead for size in sizes.values()]
        if self.folder:
            try:
                return super().complete(request)
            except Refused:
                pass
        verdicts = [{"memory": label, "verdict": "keep"} for label in sizes]
        return Reply(json.dumps({"verdicts": verdicts}), Usage(0, 0, 0.0))


def verify(cases, checkout, old, new, model):
    """Returns the last run's report, and what became of each case."""
    project = find_project(str(checkout))
    git(checkout, "checkout", "--quiet", "-B", "main", old)
    memories = [
        Memory(memory_id(n), case.text, "fact", "import", time.time(), mapped=True, anchors=case.anchors)
        for n, case in enumerate(cases)
    ]
    with open_store(project, write=True) as db, writing(db):
        stored = Change("stored", edits=tuple(Edit(None, memory) for memory in memories))
        apply_change(db, start_run(db, "benchmark", "done"), "benchmark", stored)
    with mock.patch.object(ModelAccess, "_choose", return_value=model):
        for commit in (old, new):
            git(checkout, "checkout", "--quiet", "-B", "main", commit)
            report = run_tasks(
                project, load_settings(project), RunRequest("benchmark", [find_task("verify")])
            )
    with open_store(project) as db:
        return report, [get_memory(db, memory.id) for memory in memories]


def score(cases, outcomes, checkout):
    freshness = Freshness(find_project(str(checkout)), patience=600)
    counts = {}
    for case, memory in zip(cases, outcomes, strict=True):
        fate = "corrected" if memory.text != case.text else "kept"
        if memory.status != "active":
            fate = memory.status
        elif freshness.problem(memory.anchors, memory.text):
            fate += " but withheld"
        outcome = f"{'stale' if case.stale else 'true'}, {fate}"
        counts[outcome] = counts.get(outcome, 0) + 1
        if outcome != "true, kept":
            print(
                f"  {outcome}: {case.text}"
                + (f"\n    now: {memory.text}" if memory.text != case.text else "")
            )
    print("  " + "; ".join(f"{outcome}: {count}" for outcome, count in sorted(counts.items())))


def report_tokens(cases, checkout, old, new, sample, replay):
    """Verifies a sample of the anchored cases, in a store of their own."""
    cases = [case for case in cases if case.anchors]
    cases = random.Random(0).sample(cases, min(sample, len(cases)))
    if not cases:
        return
    os.environ["DREAMHOOKS_HOME"] = tempfile.mkdtemp(dir=checkout.parent)
    if replay:
        replay.mkdir(parents=True, exist_ok=True)
    model = CountingModel(replay)
    report, outcomes = verify(cases, checkout, old, new, model)
    print(f"  verify: {len(model.shared)} of {len(cases)} sent to the model. {report.run.problem}".rstrip())
    if model.shared:
        print(
            f"  prompt tokens per memory: mean {statistics.mean(model.shared):.0f}, "
            f"maximum {max(model.shared):.0f}, maximum if sent alone {max(model.alone)}"
        )
    if model.answered and not model.unanswered:
        score(cases, outcomes, checkout)
    for entry in report.having("refuted"):
        print(f"  refuted: {entry.why}")
    for question in model.unanswered:
        print(f"  unanswered: {question}")
