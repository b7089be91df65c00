"""What episodes cite in the code. It is a side file, because dreamd drops keys that it does not know."""

import json
import re
from collections.abc import Container, Iterable
from contextlib import suppress

from dreamhooks._core.memory import Anchor, text_key
from dreamhooks._team.episode_log import decode_line

_MOST_ANCHORS = 20
_KEY = re.compile(rb'"text_key"\s*:\s*"([0-9a-f]+)"')


def anchors_line(text: str, anchors: tuple[Anchor, ...]) -> str:
    """A line of the anchors' file.

    It is keyed by the text, so that a lesson inherits the anchors and a corrected text loses them.
    """
    return json.dumps({"text_key": text_key(text), "anchors": anchors}, separators=(",", ":")) + "\n"


def anchors_by_key(
    lines: Iterable[bytes], only: Container[str] | None = None
) -> dict[str, tuple[Anchor, ...]]:
    """The anchors by `text_key`. A later line wins."""
    found = {}
    for line in lines:
        if (key := _KEY.search(line)) and (only is None or key[1].decode() in only):
            with suppress(ValueError, TypeError, KeyError, RecursionError):  # its episode is merely unchecked
                found[key[1].decode()] = parse_anchors(json.loads(decode_line(line))["anchors"])
    return found


def parse_anchors(listed: object) -> tuple[Anchor, ...]:
    """The anchors in a list of paths or of [path, symbol, value]. Raises ValueError."""
    if not isinstance(listed, list):
        raise ValueError("not a list")
    return tuple(_anchor([item] if isinstance(item, str) else item) for item in listed[:_MOST_ANCHORS])


def _anchor(parts: object) -> Anchor:
    if not isinstance(parts, list) or not 1 <= len(parts) <= 3:
        raise ValueError("not one to three parts")
    if not all(isinstance(part, str) and " ".join(part.split()).isprintable() for part in parts):
        raise ValueError("not text")
    if re.search(r"^$|^[/~]|^\w:|\\|(?:^|/)\.\.(?:/|$)", parts[0]):
        raise ValueError("not a path in the checkout")
    return Anchor(*parts)
