"""Live through a month with every task enabled, then kill scheduled runs at random moments.

    python -m benchmarks.month TRANSCRIPTS [--days 30] [--budget 25000] [--kills 30]

Only hooks start runs. The folder's transcripts arrive daily in the first 60% of the days, a quarter of them on
day 3, and the code changes every third of those days. The rest is a holiday on which sessions only open.
The model is a stand-in, so this shows when and how much is asked, and nothing of the answers' worth.
"""

import argparse
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from benchmarks._month_model import busy_model
from benchmarks._month_world import DAY, FIRST_DAY, HOUR, World, oldest_first
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._tasks.task import named_tasks
from tests.support.api import StandInApi
from tests.support.holdings import Backup, holdings
from tests.support.sandbox import LAUNCHER, Sandbox, make_repo


class Month:
    """What should happen is worked out here, without the product's scheduler. `faults` has the differences."""

    def __init__(self, world, api, budget):
        self.world, self.api, self.budget = world, api, budget
        settings = load_settings(find_project(str(world.repo)))
        self.schedules = {task: task.schedule_in(settings) for task in named_tasks()}
        self.faults = []
        self.runs = Counter()
        self.days = []  # (tokens, calls by task, whether the budget bound)
        self._succeeded, self._left_over = {}, set()
        self._news = self._last_session = FIRST_DAY
        self._is_bound = False

    def live(self, transcripts, days):
        working_days = math.ceil(days * 0.6)
        burst = len(transcripts) // 4
        arrivals = [transcripts[burst:][day::working_days] for day in range(working_days)]
        arrivals[min(2, working_days - 1)] += transcripts[:burst]
        for day in range(days):
            midnight, calls, tokens = FIRST_DAY + day * DAY, len(self.api.requests), self.api.tokens
            self._tick(midnight + 7 * HOUR, "SessionStart")
            if day < working_days:
                self._work(midnight, day, arrivals[day])
            self._close_day(midnight, len(self.api.requests) - calls, self.api.tokens - tokens)
        self._check_status("project", len(self.api.requests), self.api.tokens)
        self._expect(not self._left_over, f"work is left over: {self._left_over}")
        self._expect(not self.world.bugs(), self.world.bugs())

    def _work(self, midnight, day, transcripts):
        if day % 3 == 1:
            self.world.set_clock(midnight + 8 * HOUR)
            self.world.change_code(day)
            self._news = self.world.now
        self.world.set_clock(midnight + 17 * HOUR)
        if sessions := [self.world.add_transcript(source) for source in transcripts]:
            self._news = self._last_session = self.world.now
            self._tick(self.world.now, "SessionEnd", **sessions[-1])  # the others have only gone idle

    def _tick(self, moment, hook, **fields):
        self.world.set_clock(moment)
        due = {task.name for task in self.schedules if self._is_due(task, moment)}
        due |= {"extract"} if hook == "SessionEnd" else set()
        after_friction = (
            {"retrospective"} if self._last_session > self._succeeded.get("retrospective", 0) else set()
        )
        self.world.fire(hook, **fields)
        rows = self.world.rows(
            "SELECT task, state, waiting, reason FROM task_runs WHERE started_at = ? ORDER BY run", moment
        )
        ran = {row[0] for row in rows} & {task.name for task in self.schedules}
        self.runs.update(ran)
        self._expect(due <= ran, f"due, but not run: {due - ran}")
        self._expect(ran <= due | after_friction, f"run, but not due: {ran - due}")
        self._check_calls(moment)
        for task, state, waiting, reason in rows:
            self._is_bound |= "daily budget" in reason
            self._expect(state == "done" or "daily budget" in reason, f"{task} is {state}: {reason}")
            self._left_over = self._left_over - {task} | ({task} if waiting else set())
            if state == "done":
                self._succeeded[task] = moment
        self._expect(not self.world.processes(), "a process is left")

    def _is_due(self, task, moment):
        if task.name not in self._succeeded or self._left_over & {task.name, *task.steps}:
            return True
        minutes = range(int(self._succeeded[task.name]) // 60 * 60 + 60, int(moment) + 1, 60)
        return any(_fires(self.schedules[task], time.gmtime(minute)) for minute in minutes)

    def _check_calls(self, moment):
        """A call needs a session, a commit or a changed memory since its task last succeeded."""
        changed = (
            "SELECT 1 FROM changes JOIN runs ON run = runs.id WHERE started_at = ? AND outcome = 'applied'"
        )
        for (task,) in self.world.rows("SELECT DISTINCT task FROM receipts WHERE at = ?", moment, user=True):
            others_changed = self.world.rows(f"{changed} AND task != ?", moment, task)
            waited = DAY if task == "curate" else 0  # it leaves a new lesson alone for that long
            has_news = others_changed or self._news + waited >= self._succeeded.get(task, 0)
            self._expect(has_news or task == "verify-broad", f"{task} made a call with nothing new")
        if self.world.rows(changed, moment):
            self._news = moment

    def _close_day(self, midnight, calls, tokens):
        self._expect(tokens <= self.budget, f"{tokens:,} tokens pass the budget")
        self._check_status("today", calls, tokens)
        by_task = self.world.rows("SELECT task FROM receipts WHERE at >= ?", midnight, user=True)
        self.days.append((tokens, Counter(task for (task,) in by_task), self._is_bound))
        self._is_bound = False

    def _check_status(self, span, calls, tokens):
        said = self.world.status()["spending"][span]
        self._expect(
            (said["calls"], said["tokens"]) == (calls, tokens), f"status {said}, API {calls, tokens}"
        )

    def _expect(self, holds, fault):
        if not holds:
            self.faults.append(f"{os.environ['DREAMHOOKS_NOW']}: {fault}")


def _fires(cron, moment):
    values = (moment.tm_min, moment.tm_hour, moment.tm_mday, moment.tm_mon, (moment.tm_wday + 1) % 7)
    return all(
        value % int(field[2:] or 1) == 0 if field[0] == "*" else str(value) in field.split(",")
        for field, value in zip(cron.split(), values, strict=True)
    )


def kill_runs(world, api, transcripts, kills, seed=0):
    """Returns the faults, and for each kill that met a run at work, how many calls were made twice."""
    world.fire("SessionStart")
    world.set_clock(FIRST_DAY + 6 * DAY)
    world.change_code(0)
    for source in transcripts:
        world.add_transcript(source)
    world.set_clock(world.now + 7 * HOUR)  # Sunday, when nearly every task is due
    backup = Backup(world.sandbox.root, world.repo)
    calls, began = len(api.requests), time.monotonic()
    world.fire("SessionStart")
    seconds, needed, expected = time.monotonic() - began, len(api.requests) - calls, holdings(world.repo)
    faults, repeated, chance = [], [], random.Random(seed)
    for number in range(kills):
        backup.restore()
        calls, delay = len(api.requests), seconds * (number + chance.random()) / kills
        with subprocess.Popen([LAUNCHER, "run", "--due"], cwd=world.repo, stdout=subprocess.DEVNULL) as run:
            time.sleep(delay)
            run.kill()
        was_at_work = world.rows("SELECT 1 FROM runs WHERE state = 'running'")
        world.fire("SessionStart")
        found = holdings(world.repo)
        if differing := [part for part in expected if found[part] != expected[part]]:
            faults.append(f"killed after {delay:.2f} s: {differing} differ")
        if world.processes() or world.bugs():
            faults.append(f"killed after {delay:.2f} s: a process or a bug is left. {world.bugs()}")
        if was_at_work:
            repeated.append(len(api.requests) - calls - needed)
    return faults, repeated


@contextmanager
def fresh_world(budget):
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as work, StandInApi() as api:
        sandbox = Sandbox(Path(home))
        variables = sandbox.environment()
        os.environ.clear()
        os.environ.update(variables, ANTHROPIC_BASE_URL=api.url, ANTHROPIC_API_KEY="stand-in", TZ="UTC")
        time.tzset()
        busy_model(api)
        yield World(sandbox, make_repo(Path(work, "shop")), budget), api


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("transcripts", type=lambda folder: oldest_first(Path(folder).resolve()))
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--budget", type=int, default=25_000, help="tokens a day")
    parser.add_argument("--kills", type=int, default=30)
    options, faults = parser.parse_args(), []
    if options.days:
        with fresh_world(options.budget) as (world, api):
            month = Month(world, api, options.budget)
            month.live(options.transcripts, options.days)
            for day, (tokens, calls, is_bound) in enumerate(month.days, 1):
                print(f"day {day:2} {tokens:7,} tokens {'bound' * is_bound:5} {dict(calls) or ''}")
            print(f"{len(api.requests)} calls, {api.tokens:,} tokens, memories {world.status()['memories']}")
            print(f"runs: {dict(sorted(month.runs.items()))}", flush=True)
            faults += month.faults
    if options.kills:
        with fresh_world(10**7) as (world, api):
            found, repeated = kill_runs(world, api, options.transcripts[:8], options.kills)
            print(f"{options.kills} kills, {len(repeated)} of a run at work; calls made twice: {repeated}")
            faults += found
    print("\n".join([*faults, f"{len(faults)} faults"]))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
