"""A document in the checkout: which of its lines are ours to change, and how an edit is made to it."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from dreamhooks._core.memory import digest
from dreamhooks._core.text_files import SavedText
from dreamhooks._text.markdown import split_lines

# A region that is never closed reaches to the end of the file.
_PROTECTED = re.compile(
    r"<!--\s*(?:dreamhooks|mc):protected\s+START\b.*?(?:<!--\s*(?:dreamhooks|mc):protected\s+END\b.*?-->|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_FEW_LINES = 8
_TELLING_CHARS = 30


class BadEdit(Exception):
    """Its message tells the model what to mend."""


@dataclass(frozen=True)
class Document:
    saved: SavedText
    written: frozenset[str]  # `line_key` of the lines that we wrote and have not taken out

    @property
    def text(self) -> str:
        return self.saved.text

    def is_ours(self, line: str) -> bool:
        return not line.strip() or line_key(line) in self.written

    def listing(self) -> str:
        """Each line behind a mark: "=" if it is protected, "p" if a person's, and "o" if ours."""
        lines, offset = [], 0
        regions = [match.span() for match in _PROTECTED.finditer(self.text)]
        for line in self.text.removesuffix("\n").split("\n"):
            is_protected = any(start <= offset + len(line) and offset < end for start, end in regions)
            lines.append(f"{'=' if is_protected else 'o' if self.is_ours(line) else 'p'}| {line}")
            offset += len(line) + 1
        return "\n".join(lines)

    def edited(self, replacements: Iterable[tuple[str, str]]) -> str:
        spans = sorted((self._place(old), old, new) for old, new in replacements)
        text, limit = self.text, len(self.text)
        for start, old, new in reversed(spans):
            if start + len(old) > limit:
                raise BadEdit("two edits overlap")
            text, limit = text[:start] + new + text[start + len(old) :], start
        if _PROTECTED.findall(text) != _PROTECTED.findall(self.text):
            raise BadEdit("an edit changes a protected region")
        if len(_gone(self.text, text)) > max(_FEW_LINES, len(_gone(self.text, "")) // 2):
            raise BadEdit("the edits rewrite more than half of the file")
        return text

    def loses_a_persons_line(self, text: str) -> bool:
        """Whether the new text drops a person's lines, or puts them in another order."""
        remaining = iter(text.split("\n"))
        return not all(line in remaining for line in self.text.split("\n") if not self.is_ours(line))

    def restores_a_removed_line(self, text: str) -> bool:
        """Whether the new text has a line of ours that a person deleted, reworded or undid."""
        added = set(text.split("\n")) - set(self.text.split("\n"))
        return any(len(line) > _TELLING_CHARS and line_key(line) in self.written for line in added)

    def our_part(self, text: str) -> str:
        """The part of the text that neither a person wrote nor protected."""
        theirs = {line for line in self.text.split("\n") if not self.is_ours(line)}
        return "\n".join(line for line in _PROTECTED.sub("", text).split("\n") if line not in theirs)

    def written_after(self, text: str) -> frozenset[str]:
        before, after = set(self.text.split("\n")), set(text.split("\n"))
        return (self.written - set(map(line_key, before - after))) | set(map(line_key, after - before))

    def encode(self, text: str) -> bytes:
        """The text in the file's encoding. A line that stays keeps its own ending."""
        raw, old, new = split_lines(self.saved.raw), split_lines(self.text), split_lines(text)
        lines: list[str] = []
        for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            lines += raw[i:j] if tag == "equal" else [n.replace("\n", self.saved.newline) for n in new[k:m]]
        try:
            return self.saved.mark + "".join(lines).encode(self.saved.encoding)
        except UnicodeEncodeError as error:
            raise BadEdit(f"the file's encoding lacks {error.object[error.start]!a}") from error

    def _place(self, old: str) -> int:
        if not old.strip() or self.text.count(old) != 1:
            raise BadEdit(f"this `old` is not in the file exactly once: {old[:80]!r}")
        return self.text.index(old)


def line_key(line: str) -> str:
    return digest(line.rstrip())[:12]


def _gone(before: str, after: str) -> list[str]:
    lost = Counter(before.split("\n")) - Counter(after.split("\n"))
    return [line for line in lost.elements() if line.strip()]
