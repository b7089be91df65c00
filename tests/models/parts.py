"""Answer types and a meter for the tests of this package."""

import time
from typing import Literal

from pydantic import BaseModel, Field

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._models.asker import Asker


class Lesson(BaseModel):
    title: str = Field(max_length=40, description="One sentence.")
    kind: Literal["rule", "fact"]
    quality: int = Field(ge=1, le=5)
    replaces: str | None = None


class Lessons(BaseModel):
    lessons: list[Lesson] = Field(default_factory=list, max_length=3)


def lesson(title="Store prices in cents", **changes):
    return {"title": title, "kind": "rule", "quality": 4, **changes}


def answer(*items):
    return {"answer": {"lessons": list(items)}}


def in_turn(*steps):
    remaining = iter(steps)
    return lambda body: next(remaining)


def ask(asker, material="We store prices in cents.", **options):
    return [found.title for found in asker.ask("Find lessons.", material, Lessons, **options).lessons]


def wait_until(condition, patience=20):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class OverBudget(DreamhooksError):
    pass


class Receipts:
    def __init__(self, calls=100):
        self.calls = calls
        self.reserved = []
        self.settled = []

    def reserve(self, tokens, dollars):
        if len(self.reserved) >= self.calls:
            raise OverBudget("The budget is spent.")
        self.reserved.append((tokens, dollars))
        return len(self.reserved)

    def settle(self, receipt, model, usage):
        self.settled.append(usage)

    @property
    def tokens(self):
        assert len(self.settled) == len(self.reserved)
        return sum(usage.tokens for usage in self.settled)


def make_asker(backend, meter=None, models=(), seconds=60):
    return Asker(backend, meter or Receipts(), models, time.monotonic() + seconds)
