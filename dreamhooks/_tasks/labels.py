"""Items go to a model as M1, M2 or as 1, 2, so that the same question always reads the same."""

from collections.abc import Container, Iterable, Sequence
from typing import Protocol, TypeVar

from pydantic import BaseModel

from dreamhooks._core.change import Change
from dreamhooks._core.memory import Memory
from dreamhooks._text.prompting import fence, one_line, shorten


class _HasLabel(Protocol):
    @property
    def label(self) -> str: ...


Answer = TypeVar("Answer", bound=_HasLabel)
Item = TypeVar("Item")


class Labelled(BaseModel):
    memory: str

    @property
    def label(self) -> str:
        return read_label(self.memory)


class Numbered(BaseModel):
    number: int

    @property
    def label(self) -> str:
        return str(self.number)


def with_labels(items: Iterable[Item], letter: str = "M") -> dict[str, Item]:
    return {f"{letter}{number}": item for number, item in enumerate(items, 1)}


def with_numbers(items: Iterable[Item]) -> dict[str, Item]:
    return with_labels(items, "")


def numbered_list(texts: Iterable[str]) -> str:
    return "\n".join(f"{number}. {one_line(text)}" for number, text in enumerate(texts, 1))


def memory_line(label: str, memory: Memory) -> str:
    return f"{label} ({memory.kind}): {one_line(memory.text)}"


def memory_block(label: str, memory: Memory, gathered: str) -> str:
    claim = fence("claim", one_line(memory.text))
    return fence("memory", f"{claim}\n{gathered}", label=label, kind=memory.kind)


def read_label(written: str, letter: str = "M") -> str:
    """Models also write "[m1]" or "1". A bare number gets the letter."""
    label = written.strip().strip(" []:#").upper()
    return f"{letter}{label}" if label.isdigit() else label


def match_answers(answers: Iterable[Answer], asked: Container[str]) -> tuple[dict[str, Answer], list[Change]]:
    """The first answer for each label, and what reports the answers that fit none."""
    matched: dict[str, Answer] = {}
    unknown = []
    for answer in answers:
        if answer.label in asked:
            matched.setdefault(answer.label, answer)
        else:
            unknown.append(answer.label)
    return matched, complaints_about(unknown)


def complaints_about(unknown: Sequence[object]) -> list[Change]:
    names = shorten(one_line(", ".join(map(str, unknown))), 120)
    objection = f"the answer names what was not asked about: {names}"
    return [Change("answered", objection=objection)] if unknown else []
