"""Draws rules at random from repositories' rule files, compiles each alone, and has a judge read the guards.

    python -m benchmarks.guards.rules WORK ANSWERS REPOSITORY...

Requests wait in WORK/queue for their answers, as in benchmarks.repeats.
"""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.repeats._answers import Queue, record_of
from dreamhooks._core.check import Check
from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._guards.compiled import is_plain, written_rules
from dreamhooks._guards.from_wording import guard_for
from dreamhooks._guards.guard import guard_from
from dreamhooks._models.schema import wire_schema
from dreamhooks._sources.written.written import written_entries
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.compile_guards import work as compile_rules
from dreamhooks._tasks.task import Checkout, Job, Options, View
from dreamhooks._text.instructions import is_instruction

RULES, LONGEST, SEED = 60, 500, 1
FILES = ("CLAUDE.md", "AGENTS.md", "package.json", "Makefile", "justfile", "mise.toml")
LOCK_FILES = ("pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb")
ABILITIES = """A program watches a coding agent's tool calls. It can match commands by their words and flags, edited \
files by their paths, other tools by name, literal text that a command holds or an edit adds, the git branch, words \
in the user's prompts and the end of a turn. It can require that one such event comes before or along with another. \
It has no regular expressions and understands nothing. On a match it denies the call, asks the user or reminds the \
agent."""
CHECKABLE = f"""{ABILITIES}
Say for each rule whether it is checkable: such a program could catch the usual way of breaking the rule, or a \
clear part of it, while seldom firing on work that obeys it."""
RIGHT = f"""{ABILITIES}
Each rule was turned into the guard below it. Call the guard right if it catches a usual way of breaking the rule, or \
a clear part of it, and would seldom fire on work that obeys the rule. Call it wrong otherwise."""


class Queued:
    """A model whose answers come through a queue."""

    def __init__(self, queue):
        self.queue = queue

    def ask(self, instructions, material, answer_type, *, max_output_tokens=0):
        key = self.queue.post(instructions, material, wire_schema(answer_type))
        return answer_type.model_validate(self.queue.wait(key))


def rules_of(repository, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES + LOCK_FILES:
        done = subprocess.run(["git", "-C", repository, "show", f"HEAD:{name}"], capture_output=True)
        if not done.returncode:
            (folder / name).write_bytes(done.stdout)
    project = Project(str(folder))
    found = written_rules(written_entries(project, load_settings(project)))
    rules = (rule for rule, entry in found if is_instruction(entry.text) and len(rule) <= LONGEST)
    return [(rule, project) for rule in dict.fromkeys(rules)]


def draw(pools):
    """From each repository in turn, so that no long file decides the result."""
    chance = random.Random(SEED)
    ranked = [
        (at, chance.random(), rule)
        for pool in pools
        for at, rule in enumerate(chance.sample(pool, len(pool)))
    ]
    return [rule for *_, rule in sorted(ranked, key=lambda each: each[:2])[:RULES]]


def guard_of(rule, project, model):
    """What `guard add` makes of it."""
    if is_plain(rule):
        return guard_for(rule)
    settings = load_settings(project)
    with open_store(project) as db:
        view = View(project, settings, db, 0, Options(), Checkout(project, settings))
        state = [value for c in compile_rules([Job("", rule)], view, model) for value in c.state.values()]
    return guard_from(map(Check.from_json, json.loads(state[-1]))) if state else None


def post(judge, instructions, texts, name):
    verdict = record_of(number={"type": "integer"}, why={"type": "string"}, **{name: {"type": "boolean"}})
    material = "\n\n".join(f"{number}. {text}" for number, text in texts.items())
    return judge.post(instructions, material, record_of(verdicts={"type": "array", "items": verdict}))


def measure(work, repositories, model, judge):
    pools = [rules_of(each, work / "rules" / str(number)) for number, each in enumerate(sorted(repositories))]
    drawn = draw(pools)
    rules = {number: rule for number, (rule, _) in enumerate(drawn, 1)}
    blind = post(judge, CHECKABLE, rules, "checkable")
    with ThreadPoolExecutor(RULES) as pool:
        guards = dict(zip(rules, pool.map(lambda pair: guard_of(*pair, Queued(model)), drawn), strict=True))
    made = {number: f"{rules[number]}\nThe guard {each.meaning}." for number, each in guards.items() if each}
    right = {each["number"]: each for each in judge.wait(post(judge, RIGHT, made, "right"))["verdicts"]}
    counts = Counter()
    for each in judge.wait(blind)["verdicts"]:
        number = each["number"]
        result = "no guard" if number not in made else "right" if right[number]["right"] else "wrong"
        counts["checkable" if each["checkable"] else "not checkable", result] += 1
        if each["checkable"] or number in made:
            print(f"{result}: {made.get(number, rules[number])}\n  {right.get(number, each)['why']}")
    print(
        f"{len(rules)} of {sum(map(len, pools))} rules in {sum(map(bool, pools))} repositories: {dict(counts)}"
    )


if __name__ == "__main__":
    folder, answers = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    os.environ.update(HOME=str(folder / "home"), DREAMHOOKS_HOME=str(folder / "state"))
    measure(folder, sys.argv[3:], Queue("model", folder, answers), Queue("judge", folder, answers))
