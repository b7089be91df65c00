"""Makes a note ready once its condition holds: by checks where they can tell, else by a model's judgement."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from dreamhooks._core.change import Change, Citation, Edit
from dreamhooks._core.errors import UsageError
from dreamhooks._core.memory import Memory, digest
from dreamhooks._core.secrets.redact import redact
from dreamhooks._models.protocol import Model
from dreamhooks._notes.notes import NOTES_TASK, as_ready, list_notes, recovered_trigger, sighting
from dreamhooks._notes.trigger import Trigger
from dreamhooks._store.jobs import set_aside_keys
from dreamhooks._tasks.conditions import compiling, judging
from dreamhooks._tasks.task import Job, Task, View
from dreamhooks._text.prompting import one_line, shorten

_OUTSIDE = " The repository is unlikely to show that; consider a note with a date instead."


@dataclass(frozen=True)
class _Step:
    note: Memory
    trigger: Trigger
    evidence: list[judging.Piece] = field(default_factory=list)  # with none, the condition is to be compiled


def plan(view: View) -> Iterator[Job]:
    given_up = set_aside_keys(view.db, NOTES_TASK)
    for waiting in reversed(list_notes(view.db)):
        note, trigger = waiting.memory, waiting.trigger
        if not note.condition:
            continue
        if trigger is None:
            trigger = recovered_trigger(view.project, note)
            if trigger.is_compiled:
                change = Change("read", edits=(Edit(note, trigger.on(note)),))
                yield Job.decided(digest("recover", note.id, note.text), change)
        if not trigger.is_compiled:
            if (key := digest("compile", note.id, note.condition)) not in given_up:
                yield Job(key, _Step(note, trigger))
                continue
            trigger = compiling.left_to_judgement(trigger, note)
        yield from _evaluation(note, trigger, view)


def work(jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
    for job in jobs:
        if job.item.evidence:
            yield replace(_judge(job.item, view, model), jobs=(job.key,))
        else:
            yield from _compile(job, view, model)


def _evaluation(note: Memory, trigger: Trigger, view: View) -> list[Job]:
    """The note's job, if it has one.

    A judgement's key is its evidence, so it is asked for again only when that changes.
    """
    root = view.project.root
    if proof := sighting(view.project, note) or trigger.proof(root, view.now):
        return [Job.decided(digest("ready", note.id), _ready(note, proof, view))]
    if trigger.awaits_judgement(root, view.now) and (evidence := judging.gather(view.project, trigger)):
        key = digest("judge", note.id, judging.material(trigger, evidence))
        return [Job(key, _Step(note, trigger, evidence=evidence))]
    return []


def _compile(job: Job, view: View, model: Model) -> Iterator[Change]:
    note, root = job.item.note, view.project.root
    material = compiling.material(root, note)
    answer = model.ask(compiling.INSTRUCTIONS, material, compiling.CompiledCondition, max_output_tokens=1024)
    try:
        trigger = compiling.compiled(root, job.item.trigger, answer.translation)
    except UsageError as error:
        yield Change("understood", subject=note.text, objection=f"the answer is unusable. {error.problem}")
        return
    reason = f"(note {note.id}) stays hidden until {trigger.describe()}."
    yield Change(
        "understood",
        (job.key,),
        reason + _OUTSIDE * answer.translation.outside,
        edits=(Edit(note, trigger.on(note)),),
        subject=note.text,
    )
    yield from TASK.changes(_evaluation(note, trigger, view), view, model)


def _judge(step: _Step, view: View, model: Model) -> Change:
    material = judging.material(step.trigger, step.evidence)
    answer = model.ask(judging.INSTRUCTIONS, material, judging.Judgement, max_output_tokens=1024)
    reason = shorten(redact(one_line(answer.reason)), 300).rstrip(".") or step.trigger.question
    if not answer.holds:
        return Change("kept", reason=f"not yet: {reason}", subject=step.note.text)
    change = _ready(step.note, reason, view, tuple(judging.citations(answer, step.evidence)))
    return change if change.citations else replace(change, objection="it cites no evidence")


def _ready(note: Memory, why: str, view: View, citations: tuple[Citation, ...] = ()) -> Change:
    edit = Edit(note, as_ready(note, why, view.now))
    return Change("surfaced", reason=why, edits=(edit,), citations=citations)


TASK = Task(
    NOTES_TASK,
    "Brings notes into the brief once their conditions hold.",
    order=110,
    schedule="0 3 * * *",
    plan=plan,
    work=work,
    unit="note",
    most_jobs=10,
    lease="notes",
)
