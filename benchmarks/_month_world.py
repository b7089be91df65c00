"""A project with every task enabled, a fixed clock, and a user who only ever works and commits."""

import json
import os
import re
import sqlite3
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from benchmarks._month_model import CLAIM, LIMITS
from dreamhooks._core.project import find_project
from dreamhooks._store.location import store_path, user_store_path
from tests.support.agents import command, event, log_events
from tests.support.checkout import commit, write
from tests.support.commands import hook
from tests.support.sandbox import git
from tests.support.tending import anchored
from tests.support.transcripts import project_folder

FIRST_DAY = datetime(2026, 3, 2, tzinfo=UTC).timestamp()  # a Monday
HOUR, DAY = 3_600, 86_400
_SETTINGS = """\
consent = true
backend = "api"
budget.daily_tokens = {budget}
mural.enabled = true
tasks.maintain-docs.schedule = "0 5 * * 1,4"
tasks.review-user-memories.schedule = "0 3 * * *"
"""


class World:
    def __init__(self, sandbox, repo, budget):
        self.sandbox, self.repo = sandbox, repo
        self._limits = [10, 20, 30]
        self.set_clock(FIRST_DAY)
        write(sandbox.state, {"config.toml": _SETTINGS.format(budget=budget)})
        self._write_limits()
        for number, value in enumerate(self._limits):
            anchored(repo, CLAIM.format(number, value))
        command(repo, "note", "Drop the shim", "--when", "v2.0 is tagged")
        command(repo, "init")
        log_events(repo, *(event(number) for number in (1, 2, 3)))

    def set_clock(self, moment):
        self.now = moment
        stamp = _stamp(moment)
        os.environ.update(DREAMHOOKS_NOW=stamp, GIT_AUTHOR_DATE=stamp, GIT_COMMITTER_DATE=stamp)

    def change_code(self, day):
        self._limits[day % len(self._limits)] += 100
        self._write_limits()
        git(self.repo, "tag", "--force", "v2.0")

    def add_transcript(self, source):
        """As if it had been held here in the last hour, a record every tenth of a second."""
        records = [json.loads(line) for line in source.read_bytes().splitlines() if line.strip()]
        for number, record in enumerate(records):
            here = {"cwd": str(self.repo), "timestamp": _stamp(self.now - HOUR + number / 10)}
            record.update({name: value for name, value in here.items() if name in record})
        path = project_folder(self.repo) / source.name
        write(path.parent, {path.name: "".join(json.dumps(record) + "\n" for record in records)})
        os.utime(path, (self.now, self.now))
        return {"session_id": path.stem, "transcript_path": str(path)}

    def fire(self, name, **fields):
        """A hook, and the run that it starts."""
        hook(name, **{"cwd": str(self.repo), **fields})
        self.sandbox.wait_for_background()

    def status(self):
        return json.loads(command(self.repo, "status", "--json").stdout)

    def rows(self, query, *values, user=False):
        path = user_store_path() if user else store_path(find_project(str(self.repo)))
        with closing(sqlite3.connect(path)) as db:
            return db.execute(query, values).fetchall()

    def bugs(self):
        log = self.sandbox.state / "errors.log"
        return log.read_text() if log.exists() else ""

    def processes(self):
        """Those that still work in the project after two seconds. It needs Linux's /proc."""
        for _ in range(40):
            found = []
            for link in Path("/proc").glob("[0-9]*/cwd"):
                with suppress(OSError):
                    if int(link.parent.name) != os.getpid() and link.readlink().is_relative_to(self.repo):
                        found.append(int(link.parent.name))
            if not found:
                break
            time.sleep(0.05)
        return found

    def _write_limits(self):
        commit(self.repo, {LIMITS: "".join(f"LIMIT_{n} = {value}\n" for n, value in enumerate(self._limits))})
        os.utime(self.repo / LIMITS, (self.now, self.now))


def oldest_first(folder):
    def began(path):
        return min(re.findall(rb'"timestamp": ?"([^"]+)"', path.read_bytes()), default=b"")

    return sorted(Path(folder).glob("*.jsonl"), key=began)


def _stamp(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
