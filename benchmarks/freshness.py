"""Precision and recall of the freshness check, and prompt tokens per verified memory.

    python -m benchmarks.freshness REPO OLD NEW [--memories FILE] [--misses] [--sample N] [--replay FOLDER]

Memories are anchored at OLD, then checked and verified at NEW.

Generated claims are about the repository's Python files, and Python's own parser says which became false.
FILE holds memories in natural wording that were true at OLD, one {"text": …, "stale": true|false} a line.

Tokens are estimated at three bytes each, and a request's instructions and schema are shared among its memories.
No model is asked: every verdict is "keep". With --replay the requests go to a folder as in benchmarks/replay.py,
and the answers there are scored.
"""

import argparse
import ast
import json
import os
import random
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks._verifying import git, report_tokens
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
    kind: str = "natural"
    anchors: tuple[Anchor, ...] = ()
    problem: str = ""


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


def anchor(cases: list[Case], project: Project) -> None:
    finder = AnchorFinder(project)
    for case in cases:
        case.anchors = finder.find(case.text)


def check(cases: list[Case], project: Project) -> None:
    freshness = Freshness(project, patience=600)
    for case in cases:
        case.problem = freshness.problem(case.anchors, case.text)


def report(title: str, cases: list[Case]) -> None:
    def share(part: int, whole: int) -> str:
        return f"{part / whole:.3f} ({part}/{whole})" if whole else "n/a"

    caught = sum(case.stale and bool(case.problem) for case in cases)
    print(
        f"{title:<10} {len(cases):>6} memories, {sum(bool(case.anchors) for case in cases):>6} anchored"
        f"  precision {share(caught, sum(bool(case.problem) for case in cases))}"
        f"  recall {share(caught, sum(case.stale for case in cases))}"
    )


def measure(repo: Path, old: str, new: str, natural: list[Case], checkout: Path) -> list[Case]:
    """Leaves the checkout at NEW and every case with its anchors and verdict."""
    git(repo, "clone", "--quiet", "--shared", "--no-checkout", ".", str(checkout))
    git(checkout, "checkout", "--quiet", old)
    git(checkout, "remote", "remove", "origin")  # so that `verify` sees one branch
    for branch in git(checkout, "for-each-ref", "--format=%(refname)", "refs/heads").split():
        git(checkout, "update-ref", "-d", branch)
    before = definitions(checkout)
    git(checkout, "checkout", "--quiet", new)
    cases = generated_cases(before, definitions(checkout), renames(checkout, old, new), checkout) + natural
    for commit, step in ((old, anchor), (new, check)):
        git(checkout, "checkout", "--quiet", commit)
        started = time.perf_counter()
        step(cases, find_project(str(checkout)))
        print(f"{step.__name__}: {time.perf_counter() - started:.1f} s")
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repo", type=Path)
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("--memories", type=Path, metavar="FILE")
    parser.add_argument("--misses", action="store_true", help="list the wrong verdicts")
    parser.add_argument("--sample", type=int, default=100, metavar="N", help="to verify; at most 100")
    parser.add_argument("--replay", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    lines = args.memories.read_text(encoding="utf-8-sig").splitlines() if args.memories else []
    natural = [Case(row["text"], row["stale"]) for row in map(json.loads, filter(str.strip, lines))]
    old, new = (
        git(args.repo, "rev-parse", "--verify", f"{n}^{{commit}}").strip() for n in (args.old, args.new)
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(DREAMHOOKS_HOME=f"{scratch}/state", CLAUDE_CONFIG_DIR=f"{scratch}/client")
        checkout = Path(scratch, "checkout")
        cases = measure(args.repo, old, new, natural, checkout)
        generated = [case for case in cases if case.kind != "natural"]
        report("generated", generated)
        for kind in ("file", "symbol", "value"):
            report(f"  {kind}", [case for case in cases if case.kind == kind])
        report_tokens(generated, checkout, old, new, args.sample, args.replay and args.replay / "generated")
        report("natural", natural)
        report_tokens(natural, checkout, old, new, args.sample, args.replay and args.replay / "natural")
    for case in cases:
        if args.misses and case.stale != bool(case.problem):
            verdict = f"withheld ({case.problem})" if case.problem else "missed"
            print(f"{verdict}: {case.text!r} {[tuple(found) for found in case.anchors]}")


if __name__ == "__main__":
    main()
