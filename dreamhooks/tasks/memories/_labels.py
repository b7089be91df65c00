"""Memories go to a model as M1, M2 and so on, so that the same question always reads the same."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from pydantic import BaseModel

from dreamhooks.core._change import Change
from dreamhooks.core._memory import Memory
from dreamhooks.core._prompting import one_line, shorten
from dreamhooks.store._database import Database
from dreamhooks.store._memories import select_memories


class Labelled(BaseModel):
    memory: str


Item = TypeVar("Item", bound=Labelled)
Value = TypeVar("Value")


def tended_memories(db: Database, condition: str = "1") -> list[Memory]:
    """The active ones, oldest first, without notes and primers, which have tasks of their own."""
    return select_memories(
        db, f"WHERE status = 'active' AND kind NOT IN ('note', 'primer') AND {condition} ORDER BY number"
    )


def with_labels(values: Sequence[Value]) -> dict[str, Value]:
    return {f"M{number}": value for number, value in enumerate(values, 1)}


def read_label(written: str) -> str:
    label = written.strip(" []:#").upper()
    return f"M{label}" if label.isdigit() else label


def match_answers(items: Iterable[Item], labels: Iterable[str]) -> tuple[dict[str, Item], list[Change]]:
    """The first answer for each label, and what reports the answers that fit none."""
    known = set(labels)
    answers: dict[str, Item] = {}
    unknown = []
    for item in items:
        if (label := read_label(item.memory)) in known:
            answers.setdefault(label, item)
        else:
            unknown.append(item.memory)
    names = shorten(one_line(", ".join(unknown)), 120)
    objection = f"the answer names what was not asked about: {names}"
    return answers, [Change("answered", objection=objection)] if unknown else []
