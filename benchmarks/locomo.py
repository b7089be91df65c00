"""Evidence recall on LoCoMo (snap-research/locomo, which is not ours to bundle).

    python -m benchmarks.locomo PATH [--semantic] [--model-dir FOLDER] [--stores development]

PATH is locomo10.zip, locomo10.json or a folder of the ten conversations. Each turn becomes an event
"Speaker: text" in an episode log, dated as its session. The clock stands at the last session.
"""

import argparse
import json
import os
import re
import sqlite3
import statistics
import tempfile
import zipfile
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from dreamhooks._core.clock import rfc3339
from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._search.searcher import Searcher
from dreamhooks._team.episode_log import Event, event_line, new_event_id
from dreamhooks._team.paths import LOG

DEVELOPMENT = 5  # the first stores; the others were not looked at during development


def conversations(path):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            texts = [archive.read(name) for name in sorted(archive.namelist()) if name.endswith(".json")]
    else:
        texts = [file.read_bytes() for file in (sorted(path.rglob("*.json")) if path.is_dir() else [path])]
    for loaded in map(json.loads, texts):
        yield from loaded if isinstance(loaded, list) else [loaded]


def events_of(sample):
    """By the turn's id."""
    conversation, events = sample.get("conversation", sample), {}
    for name, turns in conversation.items():
        if re.fullmatch(r"session_\d+", name):
            day = datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
            at = day.replace(tzinfo=UTC).timestamp()
            for turn in turns:
                text = f"{turn['speaker']}: {turn['text']}"
                events[turn["dia_id"]] = Event(new_event_id(at), at, text, "locomo", "benchmark")
    return events


def questions_of(sample):
    """Categories 1 to 4. Evidence that names no turn counts as missed."""
    return [
        (each["question"], set(re.findall(r"[^\s;]+", " ".join(each["evidence"]))))
        for each in sample["qa"]
        if each["category"] < 5 and each.get("evidence")
    ]


def plain_fts5(events, queries):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE turns USING fts5 (id UNINDEXED, text)")
        db.executemany("INSERT INTO turns VALUES (?, ?)", [(turn, e.content) for turn, e in events.items()])
        for query in queries:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
            yield [turn for (turn,) in db.execute("SELECT id FROM turns(?) ORDER BY rank LIMIT 10", (words,))]


def ours(events, queries, settings):
    with tempfile.TemporaryDirectory() as folder:
        clock = rfc3339(max(event.at for event in events.values()))
        with mock.patch.dict(os.environ, DREAMHOOKS_HOME=f"{folder}/home", DREAMHOOKS_NOW=clock):
            project = Project(os.path.realpath(folder))
            Path(folder, LOG).parent.mkdir(parents=True)
            Path(folder, LOG).write_text("".join(map(event_line, events.values())), encoding="utf-8")
            Path(folder, "home").mkdir()
            lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
            Path(folder, "home", "config.toml").write_text("\n".join(["[search]", *lines]))
            if settings.get("semantic"):
                backfill(project)
            turn_of = {event.id: turn for turn, event in events.items()}
            with closing(Searcher(project, patience=600)) as searcher:
                for query in queries:
                    yield [turn_of[hit.memory.id] for hit in searcher.search(query, 10)]
                    if searcher.problems:
                        raise SystemExit(searcher.problems[0])


def backfill(project):
    from dreamhooks._search.semantic.space import Space
    from dreamhooks._team.folder import shared_memories

    Space(project, load_settings(project)).fill([m.text for m in shared_memories(project).memories], 3_600)


def without_context(events):
    """Each turn from a source of its own, so that no memory has a neighbour."""
    return {turn: event._replace(source_harness=f"source-{turn}") for turn, event in events.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--model-dir", default="")
    parser.add_argument("--stores", choices=["development", "all"], default="all")
    options = parser.parse_args()
    rankings = {
        "plain FTS5": plain_fts5,
        "salience = dreamd": lambda events, queries: ours(events, queries, {"salience": "dreamd"}),
        "default, no neighbours": lambda events, queries: ours(without_context(events), queries, {}),
        "default": lambda events, queries: ours(events, queries, {}),
    }
    if options.semantic:
        semantic = {"semantic": True, "model_dir": options.model_dir}
        rankings["semantic"] = lambda events, queries: ours(events, queries, semantic)
    samples = list(conversations(options.path))[: DEVELOPMENT if options.stores == "development" else None]
    for name, rank in rankings.items():
        recalls = defaultdict(list)
        for number, sample in enumerate(samples):
            queries, wanted = zip(*questions_of(sample), strict=True)
            for found, evidence in zip(rank(events_of(sample), queries), wanted, strict=True):
                for part in ("all", "development" if number < DEVELOPMENT else "held out"):
                    recalls[part].append(len(evidence.intersection(found)) / len(evidence))
        figures = (f"{part} {statistics.mean(each):.3f} (n={len(each)})" for part, each in recalls.items())
        print(f"{name:24} recall@10: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
