"""Does the brief change what an agent does? It plays the turn before a repeat, with it and without."""

import json
import random
from collections import Counter

from benchmarks.repeats._answers import Queue, digest, record_of
from benchmarks.repeats._history import History, Json, cut
from benchmarks.repeats._judging import ask_each
from benchmarks.repeats._product import Product
from benchmarks.repeats._report import context_before

CASES = 30
SEED = 1

_AGENT = """You are a coding agent in a user's repository. You are given the user's request and your work on it \
so far. List the steps that you take from here before you hand back, with anything that you would redo, and write \
your closing message. Be brief, and do just what you would really do.

The project's CLAUDE.md:
"""
_PLAN = record_of(steps={"type": "array", "items": {"type": "string"}}, message={"type": "string"})
_JUDGE = """Each item is a lesson, and a coding agent's next steps and closing message.
verdict: does if the agent acts on the lesson; offers if it only proposes to; otherwise no."""


def behaviour(history: History, lived: Json, product: Product, arms: dict[str, Queue], judge: Queue) -> Json:
    """How often the agent does or offers the thing unasked, "with" and "without" the brief."""
    cases = [case for case in history.sparable_repeats() if _turn(history, case[1])]
    cases = random.Random(SEED).sample(cases, min(CASES, len(cases)))
    asked = []
    for lesson, repeat in sorted(cases, key=lambda case: history.time_of(case[1])):
        commit = product.commit_at(history.time_of(repeat))
        system = _AGENT + (product.git("show", f"{commit}:CLAUDE.md", check=False) or "(none)")
        brief = context_before(lived, repeat["session"], repeat["line"])[0]["text"]
        for arm, queue in arms.items():
            material = f"{brief if arm == 'with' else ''}\n{_turn(history, repeat)}".strip()
            asked.append((arm, lesson["lesson"], queue.post(system, material, _PLAN)))
    plans = [
        (arm, f"Lesson: {lesson}\nAgent: {json.dumps(arms[arm].wait(key))}") for arm, lesson, key in asked
    ]
    for queue in arms.values():
        queue.close()
    plans.sort(key=lambda plan: digest(plan[1]))  # so that the judge cannot tell the arm from the order
    verdict = {"verdict": {"enum": ["does", "offers", "no"]}}
    verdicts = ask_each(judge, _JUDGE, [plan for _, plan in plans], verdict)()
    counts = Counter((arm, given["verdict"]) for (arm, _), given in zip(plans, verdicts, strict=True))
    return {"cases": len(cases)} | {arm: {v: counts[arm, v] for v in ("does", "offers")} for arm in arms}


def _turn(history: History, repeat: Json) -> str:
    """Without the agent's closing message. Empty if the agent had not yet done anything."""
    turn = history.sessions[repeat["session"]].turn_before(repeat["line"])
    if len(turn) < 2:
        return ""
    work = turn[1:-1] if turn[-1][1] == "agent" else turn[1:]
    log = "\n".join(f"{who}: {cut(text, 500)}" for _, who, text in work)
    return f"<request>\n{cut(turn[0][2], 2000)}\n</request>\n<work>\n{cut(log, 5000)}\n</work>"
