"""An edit to a file, held as the bytes that differ. The rest of the file never enters the store."""

import difflib
import hashlib
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple


class Splice(NamedTuple):
    offset: int
    old: bytes
    new: bytes


@dataclass(frozen=True)
class FileEdit:
    path: str  # absolute
    expected: str  # `content_hash` of the file that the edit was made for
    splices: tuple[Splice, ...]
    deletes: bool = False
    ours: bool = False  # our own lines, or a document that the user asked for: needs no approval
    mode: int | None = None  # of the deleted file that it brings back

    @classmethod
    def between(
        cls, path: str, before: bytes | None, after: bytes | None, *, ours: bool = False
    ) -> "FileEdit":
        """The edit that turns `before` into `after`. None stands for no file."""
        old, new = (before or b"").splitlines(keepends=True), (after or b"").splitlines(keepends=True)
        offsets = [0, *accumulate(map(len, old))]
        splices = tuple(
            _tighten(Splice(offsets[i], b"".join(old[i:j]), b"".join(new[k:m])))
            for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes()
            if tag != "equal"
        )
        return cls(path, content_hash(before), splices, deletes=after is None, ours=ours)

    def apply_to(self, content: bytes | None) -> bytes | None:
        if self.deletes:
            return None
        content = content or b""
        for offset, old, new in reversed(self.splices):
            content = content[:offset] + new + content[offset + len(old) :]
        return content

    def reversal(self, before: bytes | None) -> "FileEdit":
        """The edit that undoes this one. It is no wider, so that other edits to the same line can follow it."""
        after = self.apply_to(before)
        if before is None or after is None:
            return FileEdit.between(self.path, after, before)
        shifts = accumulate((len(new) - len(old) for _, old, new in self.splices), initial=0)
        pairs = zip(self.splices, shifts, strict=False)
        splices = tuple(Splice(offset + shift, new, old) for (offset, old, new), shift in pairs)
        return FileEdit(self.path, content_hash(after), splices)

    def following(self, earlier: "FileEdit", result: str) -> "FileEdit | None":
        """This edit once `earlier`, made for the same content, has given `result`. None if they collide."""
        if self.deletes or earlier.deletes:
            return None
        moved = []
        for offset, old, new in self.splices:
            if any(at < offset + len(old) and offset < at + len(gone) for at, gone, _ in earlier.splices):
                return None
            shift = sum(len(put) - len(gone) for at, gone, put in earlier.splices if at + len(gone) <= offset)
            moved.append(Splice(offset + shift, old, new))
        return replace(self, expected=result, splices=tuple(moved))

    def as_dict(self) -> dict[str, Any]:
        splices = [[at, old.decode("latin-1"), new.decode("latin-1")] for at, old, new in self.splices]
        return {**vars(self), "splices": splices}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "FileEdit":
        splices = (
            Splice(at, old.encode("latin-1"), new.encode("latin-1")) for at, old, new in fields["splices"]
        )
        return cls(**{**fields, "splices": tuple(splices)})


def content_hash(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()


def _tighten(splice: Splice) -> Splice:
    """The splice without what it leaves unchanged.

    Adding to a last line that lacks its newline is an insertion, so that two of them do not collide.
    """
    offset, old, new = splice
    return Splice(offset + len(old), b"", new[len(old) :]) if new.startswith(old) else splice
