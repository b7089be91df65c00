"""Time the commands that should feel instant, and how planning and the store grow with a project.

python -m benchmarks.commands [--rounds 30]
"""

import argparse
import gc
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks._fill import fill_record, fill_store
from benchmarks._waiting_work import add_waiting_work
from benchmarks.hooks import children_cpu
from dreamhooks._commands import ALLOCATIONS_PER_COLLECTION
from dreamhooks._core.clock import now
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._store.location import store_path
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.task import Checkout, Options, View, all_tasks
from tests.support.sandbox import LAUNCHER, Sandbox, make_repo
from tests.support.transcripts import Session

USUAL = (2_500, 250)  # memories and sessions


def filled(folder, times=1):
    project = find_project(str(make_repo(folder)))
    fill_record(project, USUAL[1] * times)
    fill_store(project, USUAL[0] * times)
    return project


def compare(cwd, cases, rounds):
    """Each case against the first, in processor time, after one run that fills the caches."""
    times = {name: [] for name in cases}
    for _ in range(rounds + 1):
        for name in random.sample(list(cases), len(cases)):
            before = children_cpu()
            subprocess.run(cases[name], cwd=cwd, capture_output=True, check=True)
            times[name].append(children_cpu() - before)
    medians = {name: statistics.median(taken[1:]) for name, taken in times.items()}
    for name, taken in medians.items():
        print(f"{name:44}{taken * 1000:8.0f} ms{taken / next(iter(medians.values())):7.1f}")


def time_planning(task, project):
    """Processor time, and the number of jobs."""
    settings = load_settings(project)
    with open_store(project) as db:
        view = View(project, settings, db, now(), Options(), Checkout(project, settings))
        gc.collect()
        before = time.process_time()
        jobs = len(list(task.plan(view)))
        return time.process_time() - before, jobs


def compare_planning(usual, large):
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)  # as in every command
    for task in all_tasks():
        pairs = [(time_planning(task, usual), time_planning(task, large)) for _ in range(9)]
        (small, _), (taken, jobs) = map(statistics.median_low, zip(*pairs, strict=True))
        print(f"plan {task.name:39}{taken * 1000:8.0f} ms{taken / small:7.1f}{jobs:9,} jobs")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=30)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        variables = Sandbox(folder).environment()
        os.environ.clear()
        os.environ.update(variables)

        usual = filled(folder / "usual")
        looks = {
            " ".join(words): [LAUNCHER, *words]
            for words in (["status"], ["search", "cart"], ["list", "--limit", "50"], ["list"])
        }
        compare(usual.root, {"python -c pass": [sys.executable, "-c", "pass"], **looks}, rounds)

        history = make_repo(folder / "history")
        for number in range(2_000):
            Session(history).user(f"Build page {number}").agent("Built.").write()
        idle = [LAUNCHER, "dream", "--backend", "none"]
        compare(
            history, {"--help": [LAUNCHER, "--help"], "dream, 2,000 transcripts, nothing new": idle}, rounds
        )

        # Both are new: the commands above left caches that would speed up the smaller one alone.
        usual, large = filled(folder / "small"), filled(folder / "large", 10)
        for project in (usual, large):
            add_waiting_work(project)
        compare_planning(usual, large)
        sizes = [os.path.getsize(store_path(project)) for project in (usual, large)]
        print(f"{'store':44}{sizes[1] / 1e6:8.1f} MB{sizes[1] / sizes[0]:7.1f}")


if __name__ == "__main__":
    main()
