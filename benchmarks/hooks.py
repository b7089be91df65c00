"""Time each hook, exactly as hooks.json gives it, against a bare start of the same interpreter.

    python -m benchmarks.hooks [--memories 10000 100000] [--sessions 1000] [--rounds 60] [--against CHECKOUT]
    python -m benchmarks.hooks --guards    with 50 guards, and 2,000 events in each session
    python -m benchmarks.hooks --prompts FOLDER... --rounds 5    the prompts typed in those transcripts

A user-wide store of 1,000 memories stands beside the project's, except with --against, since the first release
has none. With --prompts, both are in the transcripts' words.
Runs are interleaved, and every one must prove that it did its work. On a busy machine read the CPU ratio:
waiting for a core adds the same to both sides of the wall-clock ratio, which flatters it.
"""

import argparse
import json
import math
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from benchmarks._fill import fill_record, fill_store, fill_user_wide, vocabulary
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._guards.checking import Watch
from dreamhooks._guards.editing import add_guard
from dreamhooks._guards.guard import make_guard
from dreamhooks._sources.transcripts.events import Prompt
from dreamhooks._sources.transcripts.transcript import read_events, read_transcript
from dreamhooks._store.next_run import write_stamp
from dreamhooks._store.user import open_user_store
from tests.support.plugin import declared_hooks
from tests.support.sandbox import ROOT, Sandbox, make_repo

BASELINE = "python -I -S -c pass"
USER_WIDE_MEMORIES, PROMPT_GOAL = 1_000, 2.5
CORRECTION = "No, I already told you to use pnpm here, not npm. Please redo the install step."


def add_guards(project):
    """Adds ten guards of each of five kinds, and returns the log of 2,000 events that they let pass."""
    for n in range(10):
        duty = {"after": [f"edit src/**/*{n}.py"], "needs": [f"run make check{n}"]}
        for guard in (
            make_guard([f"run tool{n} --force"]),
            make_guard([f"edit generated{n}/"]),
            make_guard(["edit *.py"], has=[f"print{n}("]),
            make_guard(["run git commit"], **duty),
            make_guard(["finish"], **duty),
        ):
            add_guard(project, f"Keep to this: it {guard.meaning}", guard, None, by_user=True)
    for n in range(1_000):
        watch = Watch(project, "long")
        watch.after_tool("Edit", {"file_path": f"src/module_{n % 10}.py"}, project.root, failed=False)
        watch.after_tool("Bash", {"command": f"make check{n % 10}"}, project.root, failed=False)
    return Path(project.state_path("events", "long"))


def guarded_cases():
    calls = {
        "an unrelated command": ("Bash", {"command": "cd web && pnpm test"}),
        "a guarded command": ("Bash", {"command": "make check1 && git commit -m Fix"}),
        "a guarded edit": ("Edit", {"file_path": "src/new_1.py", "old_string": "a", "new_string": "b"}),
    }
    return {
        f"{when} {name}": (event, {"tool_name": tool, "tool_input": arguments}, False)
        for when, event in (("Before", "PreToolUse"), ("After", "PostToolUse"))
        for name, (tool, arguments) in calls.items()
    }


def real_cases(transcripts):
    """Whether a real prompt recalls anything is not known beforehand, so that is counted instead."""
    events = (event for path in transcripts for event in read_events(path))
    typed = dict.fromkeys(
        event.text for event in events if isinstance(event, Prompt) and event.kind == "typed"
    )
    return {f"Prompt {n}": ("UserPromptSubmit", {"prompt": text}, None) for n, text in enumerate(typed)}


def cases(sessions):
    """Each with its event, its fields, and whether it must add context. Prompts are in the store's own words."""
    words, weights = vocabulary(random.Random(1))
    unrelated = " ".join(random.Random(3).choices(words, weights, k=40))
    earlier = sessions[len(sessions) // 2]
    subject = earlier[0].text.removeprefix("Always ")
    error = earlier[-1].text.split("\n")[1]

    def tool(name, **arguments):
        return {"tool_name": name, "tool_input": arguments}

    return {
        "SessionStart": ("SessionStart", {"source": "startup"}, True),
        "Prompt, a correction": ("UserPromptSubmit", {"prompt": CORRECTION}, False),
        "Prompt, 40 words, no match": ("UserPromptSubmit", {"prompt": unrelated}, False),
        "Prompt, a delivery": ("UserPromptSubmit", {"prompt": subject}, True),
        "Prompt, a rule: starts a run": ("UserPromptSubmit", {"prompt": "Always use pnpm here."}, False),
        "Prompt, a megabyte": ("UserPromptSubmit", {"prompt": f"{unrelated}\n" * 4_000}, False),
        "Before Bash, nothing to say": ("PreToolUse", tool("Bash", command="cd web && pnpm test"), False),
        "Before Read, nothing to say": ("PreToolUse", tool("Read", file_path="README.md"), False),
        "Before Read, gotchas": ("PreToolUse", tool("Read", file_path="src/module_7.py"), True),
        "After Bash": ("PostToolUse", tool("Bash", command="cd web && pnpm test"), False),
        "Failure, nothing to say": (
            "PostToolUseFailure",
            tool("Bash", command="make") | {"error": unrelated},
            False,
        ),
        "Failure, a known fix": ("PostToolUseFailure", tool("Bash", command="make") | {"error": error}, True),
        "SubagentStart": ("SubagentStart", {"agent_id": "a1", "agent_type": "Explore"}, True),
        "Stop": (
            "Stop",
            {"stop_hook_active": False, "last_assistant_message": "The tests pass. " * 100},
            False,
        ),
        "SessionEnd": ("SessionEnd", {"reason": "other"}, False),
    }


class Bench:
    def __init__(self, folder, memories, sessions, guards=False, transcripts=(), user_wide=True):
        sandbox = Sandbox(folder)
        variables = sandbox.environment()
        os.environ.clear()
        os.environ.update(variables)
        self.repo = make_repo(folder / "shop")
        os.environ.update(CLAUDE_PLUGIN_ROOT=str(ROOT), CLAUDE_PROJECT_DIR=str(self.repo))
        self.transcripts = sandbox.home / ".claude" / "projects" / "shop"
        self.transcripts.mkdir(parents=True)
        project = find_project(str(self.repo))
        texts = [turn.text for path in transcripts for turn in read_transcript(path).turns]
        recorded = fill_record(project, sessions, texts)
        self.cases = real_cases(transcripts) if transcripts else cases(recorded)
        if user_wide:
            fill_user_wide(USER_WIDE_MEMORIES, texts)
        fill_store(project, memories, texts)
        self.events = add_guards(project) if guards else None
        if guards:
            self.cases = guarded_cases() | {"Stop": self.cases["Stop"]}
        self.inbox = Path(project.state_path("inbox"))
        # As after a first dream. The run that SessionEnd starts finds no packages, so it ends at once.
        with open_user_store(write=True):
            write_stamp(project, load_settings(project), math.inf)
        os.environ["DREAMHOOKS_ENVIRONMENT"] = str(folder / "none")
        self.starts = Path(project.state_path("starts"))
        self.sandbox, self.variables = sandbox, dict(os.environ)
        self.hooks = declared_hooks()
        self.spoke = set()
        started = json.dumps({"session_id": "started", "cwd": str(self.repo)}).encode()
        self.time(["/bin/sh", "-c", self.hooks["SessionStart"]["command"]], started)
        self.briefed = Path(project.state_path("deliveries", "started"))
        for case in self.cases:  # finds Python, compiles bytecode and fills the caches
            self.run_hook(case)
        self.python = (sandbox.cache / "python").read_text().rstrip("\n")

    def run(self, case):
        if case == BASELINE:
            return self.time([self.python, "-I", "-S", "-c", "pass"], b"")[0]
        return self.run_hook(case)

    def run_hook(self, case):
        event, fields, speaks = self.cases[case]
        session = str(uuid.uuid4())
        transcript = self.transcripts / f"{session}.jsonl"
        transcript.write_text("{}\n")
        if self.events:
            shutil.copy(self.events, self.events.with_name(session))
        if event == "UserPromptSubmit":
            shutil.copy(self.briefed, self.briefed.with_name(session))
        payload = fields | {
            "hook_event_name": event,
            "session_id": session,
            "prompt_id": str(uuid.uuid4()),
            "transcript_path": str(transcript),
            "cwd": str(self.repo),
        }
        before = set(self.inbox.rglob("*"))
        taken, out = self.time(["/bin/sh", "-c", self.hooks[event]["command"]], json.dumps(payload).encode())
        said = json.loads(out or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
        if self.events:
            is_noted = self.events.with_name(session).stat().st_size > self.events.stat().st_size
            assert not out and is_noted == case.startswith("After a guarded"), f"{case}: {out}"
        queued, has_started = bool(set(self.inbox.rglob("*")) - before), self.starts.exists()
        self.spoke |= {case} if said else set()
        if speaks is None:
            assert not (self.sandbox.state / "errors.log").exists(), f"{case}: met a bug"
        else:
            assert len(said) > 200 if speaks else not said, f"{case}: {said}"
            assert has_started == (event == "SessionEnd" or "rule" in case), (
                f"{case}: started is {has_started}"
            )
            assert queued == (has_started or event == "Stop" or "correction" in case), (
                f"{case}: queued is {queued}"
            )
        self.starts.unlink(missing_ok=True)
        self.sandbox.wait_for_background()
        return taken

    def time(self, command, stdin):
        wall, cpu = time.perf_counter(), children_cpu()
        done = subprocess.run(
            command, input=stdin, cwd=self.repo, env=self.variables, capture_output=True, check=True
        )
        taken = (time.perf_counter() - wall, children_cpu() - cpu)
        assert not done.stderr, done.stderr.decode()
        return taken, done.stdout


class OtherBench:
    """The Bench of another checkout, in a process of its own, so that its code fills and reads its own store."""

    _SERVE = """
import json, pathlib, sys
from benchmarks.hooks import Bench
bench = Bench(pathlib.Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
print(json.dumps(list(bench.cases)), flush=True)
for case in sys.stdin:
    print(json.dumps(bench.run(case.strip())), flush=True)
"""

    def __init__(self, checkout, *arguments):
        command = [sys.executable, "-c", self._SERVE, *map(str, arguments)]
        self.process = subprocess.Popen(
            command, cwd=checkout, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.cases = json.loads(self.process.stdout.readline())

    def run(self, case):
        print(case, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def print_spread(bench, medians):
    print(f"{len(bench.cases)} real prompts, of which {len(bench.spoke)} recalled something")
    for clock, name in enumerate(("wall", "CPU")):
        bare = medians[bench, BASELINE][clock]
        ratios = [medians[bench, case][clock] / bare for case in bench.cases]
        print(
            f"{name:5}bare {bare * 1_000:.1f} ms; median {statistics.median(ratios):.2f},"
            f" 90th percentile {statistics.quantiles(ratios, n=10)[-1]:.2f}, most {max(ratios):.2f};"
            f" {sum(ratio > PROMPT_GOAL for ratio in ratios)} over {PROMPT_GOAL}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--memories", type=int, nargs="+", default=[10_000], help="later sizes are compared with the first"
    )
    parser.add_argument("--sessions", type=int, default=1_000)
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--guards", action="store_true")
    parser.add_argument("--prompts", type=Path, nargs="+", default=[], metavar="FOLDER")
    parser.add_argument("--against", help="another checkout, whose hooks are timed in the same rounds")
    options = parser.parse_args()
    transcripts = sorted(str(path.resolve()) for each in options.prompts for path in each.rglob("*.jsonl"))
    if options.prompts and (options.against or options.guards or options.memories[1:] or not transcripts):
        parser.error("--prompts takes folders that hold transcripts, one size of store and no other mode")
    with tempfile.TemporaryDirectory() as folder:
        # First, since a Bench replaces this process's environment.
        other = options.against and OtherBench(
            options.against, tempfile.mkdtemp(dir=folder), options.memories[0], options.sessions
        )
        first, *larger = benches = [
            Bench(
                Path(tempfile.mkdtemp(dir=folder)),
                size,
                options.sessions,
                options.guards,
                transcripts,
                not other,
            )
            for size in options.memories
        ]
        benches += [other] if other else []
        times = {(first, BASELINE): []} | {(bench, case): [] for bench in benches for case in bench.cases}
        order = [*times, *[(first, BASELINE)] * (len(first.cases) // 4 if transcripts else 0)]
        for _ in range(options.rounds):
            for bench, case in random.sample(order, len(order)):
                times[bench, case].append(bench.run(case))
    print(f"{options.memories[0]:,} memories, {options.sessions:,} sessions, {options.rounds} rounds")
    medians = {key: list(map(statistics.median, zip(*runs, strict=True))) for key, runs in times.items()}
    if transcripts:
        print_spread(first, medians)
        return
    sizes = "".join(f"{size:>12,}" for size in options.memories[1:])
    sizes += f"{'other: ratio':>14}{'CPU ratio':>11}" if other else ""
    print(f"{'Medians':32}{'wall ms':>10}{'ratio':>7}{'CPU ms':>10}{'ratio':>7}{sizes}")
    for case in [BASELINE, *first.cases]:
        taken = medians[first, case]
        pairs = zip(taken, medians[first, BASELINE], strict=True)
        ratios = "".join(f"{ours * 1_000:10.1f}{ours / bare:7.2f}" for ours, bare in pairs)
        growth = (medians[bench, case][0] / taken[0] for bench in larger if case != BASELINE)
        line = f"{case:32}{ratios}" + "".join(f"{times:12.2f}" for times in growth)
        if (other, case) in medians:
            wall, cpu = (
                theirs / bare
                for theirs, bare in zip(medians[other, case], medians[first, BASELINE], strict=True)
            )
            line += f"{wall:14.2f}{cpu:11.2f}"
        print(line)


if __name__ == "__main__":
    main()
