"""Reads a model's answer item by item, so that one bad item does not cost the good ones."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any, Generic

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from dreamhooks.models._protocol import T
from dreamhooks.models._schema import list_fields

_FENCED = re.compile(r"```[a-zA-Z]*\s*(\{.*\})\s*```", re.S)


@dataclass(frozen=True)
class Reading(Generic[T]):
    answer: T | None  # without its invalid items; None if nothing can be used
    errors: list[str]
    items: int = 0


def read_answer(text: str, answer_type: type[T]) -> Reading[T]:
    data = _json_object(text)
    if data is None:
        return Reading(None, ["the answer is not a JSON object" if text.strip() else "the answer is empty"])
    lists = list_fields(answer_type)
    if missing := [name for name in lists if not isinstance(data.get(name), list)]:
        return Reading(None, [f"{name}: a list is required" for name in missing])
    errors: list[str] = []
    while True:
        try:
            answer = answer_type.model_validate_json(json.dumps(data))
        except ValidationError as invalid:
            if [error for error in invalid.errors() if _lower_choice(data, error)]:
                continue
            errors += map(_describe, invalid.errors())
            if not _drop_items(data, lists, invalid.errors()):
                return Reading(None, errors)
        else:
            items = sum(len(data[name]) for name in lists)
            # Dropping every item would pass a failure off as "nothing found".
            return Reading(answer if items or not errors else None, errors, items)


def _json_object(text: str) -> dict[str, Any] | None:
    # Local models think aloud or greet first. An object that more words follow may be only an example.
    after_thought = text.rpartition("</think>")[2]
    fenced = _FENCED.search(after_thought)
    for candidate in (text, fenced[1] if fenced else "", "{" + after_thought.partition("{")[2]):
        with suppress(ValueError, RecursionError):
            if isinstance(data := json.loads(candidate, strict=False), dict):
                # Half a surrogate pair would fail the whole answer.
                whole: dict[str, Any] = json.loads(
                    json.dumps(data, ensure_ascii=False).encode(errors="replace")
                )
                return whole
    return None


def _lower_choice(data: Any, error: ErrorDetails) -> bool:
    """The API enforces a list of choices, but not their letter case. Ours are all in lower case."""
    given = error["input"]
    if error["type"] == "literal_error" and isinstance(given, str) and given != given.lower():
        with suppress(LookupError, TypeError):  # within a union, the place has steps that the data lacks
            *path, last = error["loc"]
            holder = reduce(getitem, path, data)
            if holder[last] == given:
                holder[last] = given.lower()
                return True
    return False


def _drop_items(data: dict[str, Any], lists: list[str], errors: list[ErrorDetails]) -> bool:
    bad: set[tuple[int | str, ...]] = {error["loc"][:2] for error in errors}
    for error in errors:
        match error:
            case {"type": "too_long", "loc": (str(name),), "ctx": {"max_length": int(most)}} if name in lists:
                bad.update((name, index) for index in range(most, len(data[name])))
    before = sum(len(data[name]) for name in lists)
    for name in lists:
        data[name] = [item for index, item in enumerate(data[name]) if (name, index) not in bad]
    return sum(len(data[name]) for name in lists) < before


def _describe(error: ErrorDetails) -> str:
    return f"{'.'.join(map(str, error['loc'])) or 'the answer'}: {error['msg']}"
