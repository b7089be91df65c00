"""Precision and recall of the freshness check, with no model, with a model's anchors, and after `verify`.

    python -m benchmarks.freshness REPO OLD NEW [--memories FILE [--work FOLDER --answers FOLDER [--dreams N]]]

Memories are anchored at OLD and checked at NEW. FILE holds memories in natural wording that were true at OLD, one
{"text": …, "kind": …, "stale": true|false|null} a line, as benchmarks/freshness_memories.py writes them. Without it,
claims about the repository's Python files are generated, and Python's own parser says which became false.

A memory counts as caught if it is withheld, flagged, corrected or archived, or if a natural one is delivered with the
new path of a file that it names. With --answers the requests wait in the queue `model`, as in benchmarks/repeats.
"""

import argparse
import ast
import json
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks._verifying import QueueModel, run, store
from benchmarks.repeats._answers import Queue
from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import Project, find_project
from dreamhooks._freshness.anchors.finder import AnchorFinder
from dreamhooks._freshness.freshness import Freshness

DEFINED = object()
FILE_WORDINGS = ("The code for this is in {path}.", "Start reading at `{path}`")
SYMBOL_WORDINGS = ("`{name}` is defined in `{path}`.", "{path} defines {name}", "See {name}() in {path}.")
VALUE_WORDINGS = ("{name} in {path} is {value!r}.", "`{path}` sets `{name} = {value!r}`")


@dataclass
class Case:
    text: str
    stale: bool
    kind: str = "fact"
    anchors: tuple[Anchor, ...] = ()
    problem: str = ""
    is_natural: bool = False  # the truth of a generated claim follows a rename


def git(repo: Path, *args: str) -> str:
    done = subprocess.run(["git", "-C", str(repo), *args], capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"git {args[0]} failed: {done.stderr.strip()}")
    return done.stdout


def definitions(checkout: Path) -> dict[str, dict[str, object]]:
    """Per Python file, its top-level functions, classes and assignments, with their literal values."""
    found = {}
    for path in git(checkout, "ls-files", "-z", "*.py").split("\0")[:-1]:
        try:
            module = ast.parse((checkout / path).read_bytes())
        except (SyntaxError, ValueError, OSError):
            continue
        names = found[path] = {}
        for node in module.body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                names[node.name] = DEFINED
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                if isinstance(target, ast.Name):
                    names[target.id] = node.value.value if isinstance(node.value, ast.Constant) else ...
    return found


def renames(checkout: Path, old: str, new: str) -> list[tuple[str, str]]:
    """Every rename between the commits, oldest first."""
    log = ("log", "--reverse", "--topo-order", "--format=", "-M", "--diff-filter=R", "--name-status", "-z")
    fields = git(checkout, *log, f"{old}..{new}").split("\0")
    return list(zip(fields[1::3], fields[2::3], strict=False))


def generated_cases(before: dict, after: dict, moves: list[tuple[str, str]], checkout: Path) -> list[Case]:
    choose = random.Random(0).choice
    cases = []
    for path, names in before.items():
        today = path
        if not (checkout / path).exists():
            for source, target in moves:
                today = target if source == today else today
        if (checkout / today).exists() and today not in after:
            continue  # it no longer parses, so the truth is unknown
        cases.append(Case(choose(FILE_WORDINGS).format(path=path), today not in after, "file"))
        for name, value in names.items():
            now = after.get(today, {}).get(name, ...)
            if value is DEFINED:
                text = choose(SYMBOL_WORDINGS).format(name=name, path=path)
                cases.append(Case(text, name not in after.get(today, {}), "symbol"))
            elif (
                isinstance(value, int | float | str)
                and 0 < len(str(value)) <= 60
                and str(value).isprintable()
            ):
                text = choose(VALUE_WORDINGS).format(name=name, path=path, value=value)
                cases.append(Case(text, now != value, "value"))
    return cases


def check(cases: list[Case], project: Project) -> None:
    freshness = Freshness(project, patience=600)
    for case in cases:
        case.problem = freshness.problem(case.anchors, case.text)
        moved = [a.path for a in case.anchors if a.path in freshness.renames]
        if (
            case.is_natural
            and not case.problem
            and any(path.rpartition("/")[2] in case.text for path in moved)
        ):
            case.problem = "delivered with the new path"


def report(title: str, cases: list[Case], *, misses: bool) -> None:
    def share(part: int, whole: int) -> str:
        return f"{part / whole:.2f} ({part}/{whole})" if whole else "n/a"

    caught = sum(bool(case.stale and case.problem) for case in cases)
    print(
        f"{title:<16} {len(cases):>6} memories, {sum(bool(case.anchors) for case in cases):>6} anchored"
        f"  precision {share(caught, sum(bool(case.problem) for case in cases))}"
        f"  recall {share(caught, sum(bool(case.stale) for case in cases))}",
        flush=True,
    )
    for case in cases if misses else ():
        if case.stale != bool(case.problem):
            verdict = f"false alarm ({case.problem})" if case.problem else "missed"
            print(f"  {verdict}: {case.text!r} {[tuple(found) for found in case.anchors]}")


class Trial:
    """A clone with one branch, which is moved between the two commits."""

    def __init__(self, repo: Path, old: str, new: str, checkout: Path, *, misses: bool) -> None:
        self.old, self.new = (
            git(repo, "rev-parse", "--verify", f"{n}^{{commit}}").strip() for n in (old, new)
        )
        self.checkout, self.misses = checkout, misses
        git(repo, "clone", "--quiet", "--shared", "--no-checkout", ".", str(checkout))
        git(checkout, "checkout", "--quiet", self.old)
        git(checkout, "remote", "remove", "origin")
        for branch in git(checkout, "for-each-ref", "--format=%(refname)", "refs/heads").split():
            git(checkout, "update-ref", "-d", branch)

    def at(self, commit: str) -> Project:
        git(self.checkout, "checkout", "--quiet", "-B", "main", commit)
        return find_project(str(self.checkout))

    def generated(self) -> list[Case]:
        before = definitions(Path(self.at(self.old).root))
        after = definitions(Path(self.at(self.new).root))
        return generated_cases(before, after, renames(self.checkout, self.old, self.new), self.checkout)

    def without_model(self, cases: list[Case]) -> None:
        finder = AnchorFinder(self.at(self.old))
        for case in cases:
            case.anchors = finder.find(case.text)
        check(cases, self.at(self.new))
        report("no model", cases, misses=self.misses)

    def with_model(self, cases: list[Case], model: QueueModel, dreams: int) -> None:
        project = self.at(self.old)
        store(cases, project)
        for case, memory in zip(cases, run(["map-memories", "verify"], cases, project, model), strict=True):
            case.anchors = memory.anchors
        check(cases, self.at(self.new))
        report("model's anchors", cases, misses=self.misses)
        commits = git(
            self.checkout, "rev-list", "--first-parent", "--reverse", f"{self.old}..{self.new}"
        ).split()
        for dream in range(1, dreams):
            run(["verify"], cases, self.at(commits[len(commits) * dream // dreams]), model)
        self.at(self.new)
        outcomes = list(zip(cases, run(["verify"], cases, project, model), strict=True))
        for case, memory in outcomes:
            case.anchors = memory.anchors
        check(cases, project)
        for case, memory in outcomes:
            if memory.status != "active" or memory.text != case.text:
                case.problem = f"now: {memory.text}" if memory.status == "active" else memory.status
        report("after verify", cases, misses=self.misses)
        for title, count in model.memories.items():
            print(f"{title}: {count} memories asked about, {model.tokens[title] // count} tokens each")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repo", type=Path)
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("--memories", type=Path, metavar="FILE")
    parser.add_argument("--work", type=Path, metavar="FOLDER")
    parser.add_argument("--answers", type=Path, metavar="FOLDER")
    parser.add_argument("--dreams", type=int, default=1, metavar="N", help="verify at N commits up to NEW")
    parser.add_argument("--misses", action="store_true", help="list the wrong verdicts")
    args = parser.parse_args()
    if args.answers and not (args.work and args.memories):
        parser.error("--answers needs --work and --memories")
    model = QueueModel(Queue("model", args.work, args.answers)) if args.answers else None
    lines = args.memories.read_text(encoding="utf-8-sig").splitlines() if args.memories else []
    rows = map(json.loads, filter(str.strip, lines))
    natural = [
        Case(r["text"], r["stale"], r.get("kind", "fact"), is_natural=True)
        for r in rows
        if r["stale"] is not None
    ]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(DREAMHOOKS_HOME=f"{scratch}/state", CLAUDE_CONFIG_DIR=f"{scratch}/client")
        trial = Trial(args.repo, args.old, args.new, Path(scratch, "checkout"), misses=args.misses)
        cases = natural if args.memories else trial.generated()
        trial.without_model(cases)
        if model:
            trial.with_model(cases, model, args.dreams)


if __name__ == "__main__":
    main()
