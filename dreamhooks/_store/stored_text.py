"""Redacts one value that a store holds, be it prose or JSON, so that it stays usable."""

import json
from collections.abc import Callable
from typing import Any

from dreamhooks._core.secrets.private import GAP, private_spans
from dreamhooks._core.secrets.redact import MARK, secret_spans, without_secrets
from dreamhooks._core.secrets.values import is_noise

_IDENTIFIERS = ("id", "lineage", "replaced_by", "path", "expected", "home")
_SHORTEST_SECRET = 8


class Redactor:
    """Remembers the random secrets that it has met, since a quote or a rewording may hold one without its name."""

    def __init__(self) -> None:
        self.known: set[str] = set()
        self._applied: list[str] = []

    def apply_known(self) -> None:
        """Has the secrets met so far taken out wherever they stand, from now on."""
        self._applied = sorted(self.known, key=lambda secret: (-len(secret), secret))

    def has_known(self, text: str) -> bool:
        return any(secret in text for secret in self._applied)

    def value(self, text: str, name: str = "") -> str:
        """The value, redacted.

        `name` is its column or field. A lone `<private>` tag counts only in what was said, which gets cut.
        """
        if text.startswith(('{"', '["', "[[", "[{")):
            try:
                parsed = json.loads(text)
            except (ValueError, RecursionError):
                pass
            else:
                clean = self._json(parsed, name)
                return text if clean == parsed else json.dumps(clean)
        for start, end in reversed(private_spans(text, closed_only=name not in ("quote", "said"))):
            text = text[:start] + GAP + text[end:]
        return self.prose(text)

    def prose(self, text: str) -> str:
        if len(text) < _SHORTEST_SECRET:
            return text
        if found := [text[start:end] for start, end in secret_spans(text)]:
            self.known.update(secret for secret in found if is_noise(secret))
            text = without_secrets(text)
        for secret in self._applied:
            text = text.replace(secret, MARK)
        return text

    def _json(self, value: Any, name: str) -> Any:
        if isinstance(value, str):
            return value if name in _IDENTIFIERS else self.value(value, name)
        if isinstance(value, dict):
            return _with_checks_kept(value, {key: self._json(item, key) for key, item in value.items()})
        if not isinstance(value, list):
            return value
        special: dict[str, Callable[..., list[Any]]] = {"anchors": self._anchor, "splices": self._splice}
        if name in special and all(isinstance(item, list) and len(item) == 3 for item in value):
            return [special[name](*item) for item in value]
        return [self._json(item, name) for item in value]

    def _anchor(self, path: str, symbol: str, value: str) -> list[Any]:
        """The anchor without its secret.

        A mark in its place would not be found in the code, and the memory would be withheld.
        """
        if self.prose(symbol) != symbol:
            return [path, "", ""]
        assignment = f'{symbol} = "{value}"'
        return [path, symbol, value if self.prose(assignment) == assignment else ""]

    def _splice(self, offset: int, old: str, new: str) -> list[Any]:
        return [offset, self._masked(old), self._masked(new)]

    def _masked(self, text: str) -> str:
        """The text with its secrets masked at its old length, on which the offsets of a file's edit rest."""
        for start, end in list(secret_spans(text)):
            text = text[:start] + "*" * (end - start) + text[end:]
        for secret in self._applied:
            text = text.replace(secret, "*" * len(secret))
        return text


def _with_checks_kept(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """`new`, with a memory's checks stamped for its redacted text, which means the same."""
    if not ("author" in new and new.get("checks") and new["text"] != old["text"]):
        return new
    from dreamhooks._core.memory import text_key

    stamps = {text_key(old["text"]): text_key(new["text"])}
    return new | {"checks": [[*rest, stamps.get(stamp, stamp)] for *rest, stamp in new["checks"]]}


def redacted_on_reading(stored: bytes) -> str:
    """A `text_factory` for a store that has yet to be redacted again."""
    text = stored.decode()
    if len(text) < _SHORTEST_SECRET:
        return text
    return Redactor().value(text, "anchors" if text.startswith("[[") else "said")
