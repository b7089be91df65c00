"""A place in the code as a model names it. It becomes an anchor only if our own search bears it out."""

from collections.abc import Iterable

from pydantic import BaseModel

from dreamhooks._core.memory import Anchor


class AnchorHint(BaseModel):
    path: str
    symbol: str = ""
    value: str = ""


def as_anchors(hints: Iterable[AnchorHint]) -> list[Anchor]:
    return [Anchor(hint.path, hint.symbol, hint.value) for hint in hints]
