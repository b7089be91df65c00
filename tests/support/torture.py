"""Many servers append while dreams run and processes are killed at random."""

import random
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from dreamhooks._core.project import find_project
from dreamhooks._store.schema import open_store
from dreamhooks._team.episode_log import read_log
from dreamhooks._team.paths import LOG
from tests.support.agents import Server
from tests.support.sandbox import LAUNCHER


class Outcome(NamedTuple):
    acknowledged: int
    lost: int
    duplicated: int
    kills: dict  # by how far the call had come: unwritten, written or answered
    dreams: int
    integrity: str


def torture(root, writers, appends, kill_share=0.1, seed=0):
    """A killed server is started again and gets the same call again, whether or not it had answered."""
    has_ended = threading.Event()
    with ThreadPoolExecutor(writers + 1) as pool:
        dreams = pool.submit(_dream_until, root, has_ended, random.Random(seed))
        try:
            jobs = [pool.submit(_write, root, f"{seed}x{n}", appends, kill_share) for n in range(writers)]
            results = [job.result() for job in jobs]
        finally:
            has_ended.set()
    receipts = {content: receipt for answers, _ in results for content, receipt in answers.items()}
    with open_store(find_project(str(root))) as db:
        stored = [tuple(row) for row in db.execute("SELECT id, text FROM memories")]
        (integrity,) = db.execute("PRAGMA integrity_check").fetchone()
    stored += [(event.id, event.content) for event in read_log(str(root / LOG)).events]
    raw = (root / LOG).read_text() if (root / LOG).exists() else ""
    copies = Counter(content for _, content in stored)
    return Outcome(
        acknowledged=len(receipts),
        lost=len({(receipt["id"], content) for content, receipt in receipts.items()} - set(stored)),
        duplicated=sum(max(copies[content], raw.count(content)) > 1 for content in receipts),
        kills=dict(sum((kills for _, kills in results), Counter())),
        dreams=dreams.result(),
        integrity=integrity,
    )


def _write(root, name, appends, kill_share):
    rng = random.Random(name)
    receipts, kills, seconds = {}, Counter(), 0.1
    server = Server(root)
    for number in range(appends):
        content = f"Writer {name} learned thing {number}."
        arguments = {"client_dedup_key": content, "skill_action": f"load::topic_{number % 5}"}
        # Timed by the previous call, so that the kill falls inside this one however busy the machine is.
        killer = threading.Timer(rng.uniform(0, seconds), server.process.kill)
        if is_doomed := rng.random() < kill_share:
            killer.start()
        started = time.monotonic()
        try:
            receipts[content] = server.append(content, **arguments)
            seconds = time.monotonic() - started
        except (EOFError, BrokenPipeError):
            assert is_doomed, "a server died by itself"
        if is_doomed:
            killer.join()
            server.process.communicate()
            server = Server(root)
            retry = server.append(content, **arguments)
            stage = "answered" if content in receipts else "written" if retry["deduplicated"] else "unwritten"
            kills[stage] += 1
            receipts.setdefault(content, retry)
    server.process.communicate()
    return receipts, kills


def _dream_until(root, has_ended, rng):
    """Every second one is killed."""
    dreams = 0
    while not has_ended.is_set():
        dream = subprocess.Popen(
            [LAUNCHER, "dream", "--backend", "none"], cwd=root, stdout=subprocess.DEVNULL
        )
        if is_doomed := dreams % 2:
            has_ended.wait(rng.uniform(0.2, 5))
            dream.kill()
        assert dream.wait() == 0 or is_doomed, "a dream failed"
        dreams += 1
    return dreams
