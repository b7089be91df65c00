"""A warm `search_nodes` through the real server, against a plain FTS5 query of the same words.

    python -m benchmarks.search [--memories 10000] [--queries 100]

Memories (25 words) and queries are cut from the docstrings and comments of Python's standard library.
FTS5 runs in this process on an open connection; the server's time includes the pipes and the JSON.
"""

import argparse
import json
import math
import os
import random
import re
import sqlite3
import statistics
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

from dreamhooks._core.clock import DAY, now
from dreamhooks._core.memory import Evidence, Memory, memory_id
from dreamhooks._core.project import find_project
from dreamhooks._store.database import transaction
from dreamhooks._store.memories import put_memory
from dreamhooks._store.schema import open_store
from dreamhooks._team.episode_log import Event, event_line, new_event_id
from dreamhooks._team.paths import LOG
from dreamhooks._text.terms import STOP_WORDS

LAUNCHER = Path(__file__).resolve().parents[1] / "scripts" / "dreamhooks"
MEMORY_WORDS = 25


def prose(count):
    words = []
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted([*library.glob("*.py"), *library.glob("*/*.py")]):
        source = path.read_text("utf-8", "replace")
        for docstring, comment in re.findall(r'(?s)"""(.*?)"""|# ([^\n]*)', source):
            words += re.findall(r"[A-Za-z]+", docstring or comment)
        if len(words) >= count:
            return words[:count]
    raise SystemExit(f"The standard library has only {len(words):,} words of prose.")


def fill(folder, home, texts):
    chance = random.Random(1)
    times = sorted(now() - chance.uniform(0, 200) * DAY for _ in texts)
    topics = [f"topic::part_{chance.randrange(200)}" for _ in texts]
    rows = enumerate(zip(texts, times, topics, strict=True))
    Path(folder, "limits.py").write_text("MAX_ITEMS = 50\n")  # for the appends to cite
    if home == "shared":
        events = [Event(new_event_id(at), at, text, topic, "cursor") for _, (text, at, topic) in rows]
        Path(folder, LOG).parent.mkdir(parents=True)
        Path(folder, LOG).write_text("".join(map(event_line, events)))
        return
    with open_store(find_project(folder), write=True) as db, transaction(db):
        for number, (text, at, topic) in rows:
            evidence = (Evidence(f"session-{number // 10}", 1 + number % 10, text[:80], at),)
            put_memory(
                db, Memory(memory_id(number), text, "fact", "model", at, topic=topic, evidence=evidence)
            )


def call(server, tool, **arguments):
    request = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    result = json.loads(server.stdout.readline())["result"]
    assert not result["isError"], result
    return json.loads(result["content"][0]["text"])


def milliseconds(function, *arguments, **named):
    start = time.perf_counter()
    function(*arguments, **named)
    return (time.perf_counter() - start) * 1000


def resident_megabytes(server):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)])) * 1024 / 1e6


def cpu_seconds(server):
    """Steadier than the clock on a busy machine. Only Linux tells."""
    path = Path(f"/proc/{server.pid}/schedstat")
    return int(path.read_text().split()[0]) / 1e9 if path.exists() else math.nan


def plain_search(db, words):
    expression = " OR ".join(f'"{word}"' for word in words)
    return db.execute("SELECT text FROM plain(?) ORDER BY rank LIMIT 5", (expression,)).fetchall()


def compare(server, plain, queries):
    """Each query is timed once on either side, in turn."""
    ours, theirs = [], []
    server_cpu, plain_cpu = -cpu_seconds(server), 0
    for words in queries:
        ours.append(milliseconds(call, server, "search_nodes", query=" ".join(words)))
        plain_cpu -= time.process_time()
        theirs.append(milliseconds(plain_search, plain, words))
        plain_cpu += time.process_time()
    server_cpu += cpu_seconds(server)
    ours, theirs = statistics.median(ours), statistics.median(theirs)
    cpu = f"mean CPU time {server_cpu * 1000 / len(queries):5.2f} ms against {plain_cpu * 1000 / len(queries):5.2f} ms"
    return f"{ours:6.2f} ms against {theirs:6.2f} ms; {cpu}"


def measure(folder, plain, query_sets):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([LAUNCHER, "mcp", "--project", folder], **pipes) as server:
        first = milliseconds(call, server, "search_nodes", query="file")
        print(f"  first search: {first:.0f} ms")
        for name, queries in query_sets.items():
            print(f"  {name:26}{compare(server, plain, queries)}")
        print(f"  resident when idle: {resident_megabytes(server):.1f} MB")
        after_append = []
        for number in range(10):
            call(
                server,
                "append_node",
                content=f"Lesson {number} is about MAX_ITEMS in limits.py.",
                source_harness="cursor",
                skill_action="a::b",
            )
            after_append.append(milliseconds(call, server, "search_nodes", query="lesson"))
        print(f"  first search after an append: {statistics.median(after_append):.0f} ms")
        print(f"  resident after the appends: {resident_megabytes(server):.1f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--queries", type=int, default=100)
    options = parser.parse_args()
    words, chance = prose(options.memories * MEMORY_WORDS), random.Random(1)
    texts = [" ".join(words[at : at + MEMORY_WORDS]) for at in range(0, len(words), MEMORY_WORDS)]
    key_words = [word for word in words if word.lower() not in STOP_WORDS]

    def cut(source, length):
        return [
            source[at : at + length] for at in chance.sample(range(len(source) - length), options.queries)
        ]

    query_sets = {f"{length} words": cut(words, length) for length in (30, 8, 3)}
    query_sets |= {f"{length} words, no stop words": cut(key_words, length) for length in (8, 3)}
    plain = sqlite3.connect(":memory:")
    plain.execute("CREATE VIRTUAL TABLE plain USING fts5 (text, tokenize = 'porter unicode61')")
    plain.executemany("INSERT INTO plain VALUES (?)", [(text,) for text in texts])
    plain.commit()
    for home in ("private", "shared"):
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= {"DREAMHOOKS_HOME": f"{folder}/home", "XDG_CACHE_HOME": f"{folder}/cache"}
            print(f"{len(texts):,} {home} memories")
            fill(folder, home, texts)
            measure(folder, plain, query_sets)


if __name__ == "__main__":
    main()
