"""Does the prompt hook deliver the conversation or commit that decided a bug report, and nothing without it?

    python -m benchmarks.decisions FOLDER [--everyday] [--verbose]

FOLDER holds sde-bench's tasks.jsonl and decoys.jsonl. For each task, a store learns with the back end `none`
from the decoys and one record of every other family: once with the task's own record, and once without.
Families alternate by name between the part that the thresholds were set on and the part that was held out.
--everyday puts model-written tasks in everyday words among the same decoys. Each also has a one-line remark.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import uuid
from collections import Counter, defaultdict
from contextlib import redirect_stderr, redirect_stdout
from datetime import UTC, datetime, timedelta
from io import StringIO
from pathlib import Path

from dreamhooks._cli.app import execute
from dreamhooks._core.project import find_project
from tests.support.plugin import run_hook
from tests.support.sandbox import Sandbox, git, make_repo
from tests.support.transcripts import Session

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
EVERYDAY = Path(__file__).with_name("everyday_decisions.jsonl")
SOURCES = ("history", "conversation", "conversation-amended")


def enter_sandbox(folder):
    variables = Sandbox(folder).environment()
    os.environ.clear()
    os.environ.update(variables)


def dream(transcripts):
    with redirect_stdout(StringIO()) as said, redirect_stderr(said):
        code = execute(["dream", "--backend", "none", "--transcripts", str(transcripts)])
    assert code == 0, said.getvalue()


def delivered(event, session, **fields):
    done = run_hook(event, {"hook_event_name": event, "session_id": session, "cwd": os.getcwd(), **fields})
    log = Path(os.environ["DREAMHOOKS_HOME"], "errors.log")
    assert not done.stderr and not log.exists(), done.stderr or log.read_text()
    return json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


def write_conversation(turns, day, folder):
    session = Session(os.getcwd(), start=(START + timedelta(days=day)).isoformat())
    for turn in turns:
        (session.user if turn["role"] == "user" else session.agent)(turn["text"])
    session.write(folder)
    return session.session_id[:8]


def add_record(task, day, folder):
    """Returns the names of its sources, the deciding one last."""
    if "commit" not in task:
        return [
            write_conversation(turns, day + 20 * n, folder) for n, turns in enumerate(task["conversations"])
        ]
    message, date = "{subject}\n\n{body}".format(**task["commit"]), START + timedelta(days=day)
    git(".", "commit", "--allow-empty", f"--message={message}", f"--date={date.isoformat()}")
    return [git(".", "rev-parse", "--short=7", "HEAD")]


class Checkpoint:
    """The store and the branch as they are now."""

    def __init__(self, folder):
        self._state, self._copy = find_project(os.getcwd()).state_path(), tempfile.mkdtemp(dir=folder)
        self._head = git(".", "rev-parse", "HEAD")
        shutil.copytree(self._state, self._copy, dirs_exist_ok=True)

    def restore(self):
        shutil.rmtree(self._state)
        shutil.copytree(self._copy, self._state)
        subprocess.run(["git", "update-ref", "HEAD", self._head], check=True)


def judge(tasks, decoys, folder):
    """Yields each task with its sources, and what the hook said with its record and without."""
    transcripts = Path(tempfile.mkdtemp(dir=folder))
    for day, decoy in enumerate(decoys):
        write_conversation(decoy["turns"], day, transcripts)
    dream(transcripts)
    decoys_only = Checkpoint(folder)
    for task in tasks:
        decoys_only.restore()
        # Of each other family, the record that is nearest in kind to the task's.
        ranked = sorted(tasks, key=lambda t: -abs(SOURCES.index(t["source"]) - SOURCES.index(task["source"])))
        others = {t["family"]: t for t in ranked if t["family"] != task["family"]}
        transcripts = Path(tempfile.mkdtemp(dir=folder))
        write_conversation([{"role": "user", "text": "Hello."}], 0, transcripts)
        for number, other in enumerate(others.values()):
            add_record(other, 7 * number, transcripts)
        dream(transcripts)
        without = delivered("UserPromptSubmit", str(uuid.uuid4()), prompt=task["prompt"])
        sources = add_record(task, 45, transcripts)
        dream(transcripts)
        yield task, sources, delivered("UserPromptSubmit", str(uuid.uuid4()), prompt=task["prompt"]), without


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--everyday", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    tasks, decoys = (
        [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        for path in (
            EVERYDAY if options.everyday else options.folder / "tasks.jsonl",
            options.folder / "decoys.jsonl",
        )
    )
    tuned_on = sorted({task["family"] for task in tasks})[::2]
    parts = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        enter_sandbox(Path(folder))
        os.chdir(make_repo(Path(folder, "project")))
        for task, sources, said, without in judge(tasks, decoys, folder):
            assert len(said) <= 1_500, said
            policy = set(re.findall(r"\w+", task["policy"].lower()))
            leads = sources[1:] and re.search(rf"Later\b.*{sources[1]}", said.partition(sources[0])[0])
            counts = Counter(tasks=1, found=sources[-1] in said, silent=not without, amended=len(sources) > 1)
            counts.update(
                leads=bool(leads), policy=sum(word in said.lower() for word in policy) / len(policy)
            )
            if "remark" in task:
                answer = delivered("UserPromptSubmit", str(uuid.uuid4()), prompt=task["remark"])
                counts.update(remarks=sources[-1] in answer)
            part = task.get("part") or ("development" if task["family"] in tuned_on else "held out")
            parts[part].update(counts)
            if options.verbose:
                print(f"--- {task['id']} {sources}\n{said}\nwithout it: {without}")
    for name, n in sorted(parts.items()):
        print(
            f"{name}: delivered {n['found']} of {n['tasks']}; the amendment leads in {n['leads']} of {n['amended']};"
            f" silent without the record {n['silent']} of {n['tasks']};"
            f" {n['policy'] / n['tasks']:.0%} of the policy's words are in the delivery"
            + f"; delivered for {n['remarks']} of {n['tasks']} one-line remarks"
            * options.everyday
        )


if __name__ == "__main__":
    main()
