"""Does a bug report that gives only symptoms bring up the lesson that a model drew from the deciding talk?

    python -m benchmarks.cues FOLDER WORK [--verbose]

FOLDER holds sde-bench's decoys.jsonl. One store learns the decoys and all the everyday tasks. The model's requests
wait in WORK/queue/model for their answers, as in benchmarks.repeats, and a second run replays them.
"""

import argparse
import json
import os
import shutil
import uuid
from collections import Counter, defaultdict
from contextlib import redirect_stderr, redirect_stdout
from datetime import timedelta
from io import StringIO
from pathlib import Path

from benchmarks.decisions import EVERYDAY, START, delivered, enter_sandbox
from benchmarks.repeats._answers import Queue, StandIn
from dreamhooks._cli.app import execute
from tests.support.sandbox import make_repo
from tests.support.transcripts import Session


def run(*arguments):
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as errors:
        code = execute([*arguments, "--json"])
    assert code == 0, out.getvalue() + errors.getvalue()
    return json.loads(out.getvalue())


def write_conversation(name, turns, day):
    start = (START + timedelta(days=day)).isoformat()
    session = Session(os.getcwd(), str(uuid.uuid5(uuid.NAMESPACE_URL, name)), start)
    for turn in turns:
        (session.user if turn["role"] == "user" else session.agent)(turn["text"])
    session.write()
    return session.session_id


def learn(tasks, decoys):
    """The sessions of each task, the deciding one last."""
    for number, decoy in enumerate(decoys):
        write_conversation(f"decoy {number}", decoy["turns"], number / 2)
    sessions = {
        task["id"]: [
            write_conversation(f"{task['id']} {n}", turns, number + 20 * n + 0.25)
            for n, turns in enumerate(task["conversations"])
        ]
        for number, task in enumerate(tasks)
    }
    limits = {"budget.daily_tokens": 10**9, "budget.daily_dollars": 10**5, "dream.sessions": 1000}
    limits |= {f"tasks.{each['task']}.timeout_minutes": 1440 for each in run("schedule")["tasks"]}
    for key, value in limits.items():
        run("config", "set", key, str(value))
    for task in ("extract", "reversals", "write-cues", "write-cues"):
        run("run", task)
    return sessions


def said_to(prompt):
    return delivered("UserPromptSubmit", str(uuid.uuid4()), prompt=prompt)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    tasks, decoys = (
        [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        for path in (EVERYDAY, options.folder / "decoys.jsonl")
    )
    tasks = [task for task in tasks if "conversations" in task]
    home, queue = options.work / "home", Queue("model", options.work, options.work / "answers")
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    enter_sandbox(home)
    os.environ.update(ANTHROPIC_BASE_URL=StandIn(queue).url, DREAMHOOKS_API_KEY="stand-in")
    os.environ["DREAMHOOKS_NOW"] = (START + timedelta(days=100)).isoformat()
    os.chdir(make_repo(home / "project"))
    sessions = learn(tasks, decoys)
    queue.close()
    sources = {
        memory["id"]: {item["source"] for item in run("show", memory["id"])["evidence"]}
        for memory in run("list")["memories"]
    }
    parts = defaultdict(Counter)
    for task in tasks:
        own = [each for each, found in sources.items() if found & set(sessions[task["id"]])]
        deciding = [each for each in own if sessions[task["id"]][-1] in sources[each]]
        report, remark = said_to(task["prompt"]), said_to(task["remark"])
        if own:
            run("forget", *own)
        without = said_to(task["prompt"])
        if own:
            run("undo")
        parts[task["part"]].update(
            tasks=1,
            learned=bool(deciding),
            found=any(each in report for each in deciding),
            remarks=any(each in remark for each in deciding),
            silent=not without,
        )
        if options.verbose:
            print(f"--- {task['id']} {deciding}\n{report}\nwithout it: {without}")
    for name, n in sorted(parts.items()):
        print(
            f"{name}, of {n['tasks']}: learned {n['learned']}; delivered for {n['found']} reports and"
            f" {n['remarks']} remarks; silent without the lesson {n['silent']}"
        )


if __name__ == "__main__":
    main()
