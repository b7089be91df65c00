"""Has a model turn rules into guards, once for each wording. It switches none on."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dreamhooks._core.change import Change
from dreamhooks._core.memory import Memory, digest, text_key
from dreamhooks._guards.compiled import COMPILING_TASK, Readings, as_saved, written_rules
from dreamhooks._guards.guard import guard_of
from dreamhooks._models.protocol import Model
from dreamhooks._store.jobs import task_state
from dreamhooks._store.memories import select_memories
from dreamhooks._tasks.guarding.commands import real_commands
from dreamhooks._tasks.guarding.request import INSTRUCTIONS, Compilation, proven
from dreamhooks._tasks.labels import match_answers, numbered_list, with_numbers
from dreamhooks._tasks.task import Job, Task, View
from dreamhooks._text.instructions import is_instruction
from dreamhooks._text.prompting import fence, shorten

TOKENS_PER_SESSION = 300
LESSONS = """WHERE status = 'active' AND trust != 'observed' AND author != 'repository'
    AND kind IN ('rule', 'preference', 'decision', 'gotcha') ORDER BY number"""
_BATCH, _SHOWN_CHARS = 30, 900
_BYTES_PER_TOKEN, _TOKENS_PER_CALL, _ANSWER_TOKENS = 4, 1_300, 50  # estimates, to stay within the allowance
_PROCEDURE = {"finish", "commit", "review", "release"}
_SPENT = "spent "


def plan(view: View) -> Iterator[Job]:
    """As many as the sessions read so far pay for, so a dream after every session seldom makes a call."""
    state = task_state(view.db, COMPILING_TASK)
    spent = sum(int(value) for key, value in state.items() if key.startswith(_SPENT))
    allowance = TOKENS_PER_SESSION * view.db.execute("SELECT count(*) FROM sessions").fetchone()[0] - spent
    for number, job in enumerate(jobs_for(view, _candidates(view)) if allowance > _TOKENS_PER_CALL else ()):
        allowance -= min(len(job.item.encode()), _SHOWN_CHARS) // _BYTES_PER_TOKEN + _ANSWER_TOKENS
        allowance -= 0 if number % _BATCH else _TOKENS_PER_CALL
        if allowance < 0:
            return
        yield job


def jobs_for(view: View, rules: Iterable[str]) -> Iterator[Job]:
    readings = Readings(view.db)
    return (Job(text_key(rule), rule) for rule in rules if not readings.is_settled(rule))


def work(jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
    asked = with_numbers(jobs)
    rules = numbered_list(shorten(job.item, _SHOWN_CHARS) for job in jobs)
    material = f"{fence('commands', real_commands(view))}\n{fence('rules', rules)}"
    answer = model.ask(INSTRUCTIONS, material, Compilation, max_output_tokens=1_500 + 220 * len(jobs))
    compiled, complaints = match_answers(answer.rules, asked)
    yield from complaints
    if complaints:
        return  # a rule that is left out has no check, which an answer with wrong numbers cannot show
    sent = INSTRUCTIONS + material + json.dumps(Compilation.model_json_schema()) + answer.model_dump_json()
    state = {_SPENT + digest(material): str(len(sent.encode()) // _BYTES_PER_TOKEN)}
    for number, job in asked.items():
        state |= as_saved(job.item, proven(job.item, compiled[number].checks) if number in compiled else None)
    yield Change("compiled", tuple(job.key for job in jobs), state=state)


def on_demand(rules: list[str]) -> Task:
    """The task for rules that the user asks about. It spends nothing of the dreams' allowance."""

    def unbooked(jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
        for change in work(jobs, view, model):
            yield replace(change, state={k: v for k, v in change.state.items() if not k.startswith(_SPENT)})

    return replace(TASK, plan=lambda view: jobs_for(view, rules), work=unbooked, most_jobs=10 * _BATCH)


def _candidates(view: View) -> list[str]:
    """Lessons about procedure, written instructions, then blocks of code, which may be checklists."""
    lessons = [m.text for m in select_memories(view.db, LESSONS) if _may_be_procedure(m) and not guard_of(m)]
    written = [
        (rule, entry) for rule, entry in written_rules(view.checkout.written()) if entry.loading != "never"
    ]
    instructions = [*lessons, *(rule for rule, entry in written if is_instruction(entry.text))]
    examples = [rule for rule, entry in written if "```" in entry.text]
    return list(dict.fromkeys([*sorted(instructions, key=lambda rule: "`" not in rule), *examples]))


def _may_be_procedure(lesson: Memory) -> bool:
    moments = {moment for check in lesson.checks_at("start") for moment in check.values("moment")}
    if lesson.kind == "gotcha":
        return "`" in lesson.text
    return not moments or bool(moments & (_PROCEDURE | {"any"}))


TASK = Task(
    COMPILING_TASK,
    "Turns lessons and written rules into checks, which code then proves.",
    order=99,
    schedule=None,
    plan=plan,
    work=work,
    unit="rule",
    batch_size=_BATCH,
    parallel=True,
)
