"""The one memory type."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, NamedTuple

from dreamhooks._core.check import GUARD, PLACE, Check, in_order
from dreamhooks._core.guard_string import guard_string, parse_guard_string

Kind = Literal["rule", "decision", "gotcha", "pattern", "fact", "primer", "note", "preference"]
Trust = Literal["observed", "confirmed", "approved"]
# A candidate has its quote but has not been compared with its neighbours yet, so nothing delivers it.
Status = Literal["candidate", "active", "merged", "replaced", "archived", "forgotten"]
Author = Literal["model", "rules", "user", "agent", "import", "repository"]
Voice = Literal["user", "paste", "agent", "tool", "decision", "code"]
Scope = Literal["project", "ecosystem", "universal"]

MAX_TEXT_CHARS = 2_000
EDITED = "edit"  # the source of the quote that the user's rewording leaves
# What an export holds in place of a forgotten memory's words: their `text_key`.
FORGOTTEN_MARKER = re.compile(r"\[forgotten ([0-9a-f]{24})\]")
_WORKED = re.compile(r"^Worked: ", re.MULTILINE)  # in a tool turn, the call that we saw succeed
_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


class Anchor(NamedTuple):
    """Something in the code that backs a memory. The hooks get it as a plain tuple."""

    path: str  # relative to the checkout, with forward slashes
    symbol: str = ""  # a name or literal that the file contains
    value: str = ""  # what the file gives that symbol


@dataclass(frozen=True, slots=True)
class Evidence:
    source: str  # a session id, a commit or a path
    position: int  # the line in the source, or 0
    quote: str
    at: float
    voice: Voice = "user"
    lineage: str = ""  # shared by a session and its forks, which are one witness


@dataclass(frozen=True, slots=True)
class Memory:
    id: str
    text: str
    kind: Kind
    author: Author
    created_at: float
    status: Status = "active"
    trust: Trust = "observed"
    topic: str = ""
    quality: float = 0.5  # 0 to 1: how specific and actionable
    pain: float = 5.0  # 0 to 10
    importance: float = 5.0  # 0 to 10
    pinned: bool = False
    scope: Scope = "project"
    shareable: bool = False
    home: str = ""  # the file that already states it
    condition: str = ""  # a note stays hidden until it holds
    replaced_by: str = ""  # the successor of a merged or replaced memory
    mapped: bool = False  # true with no anchors means file-independent
    anchors: tuple[Anchor, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    checks: tuple[Check, ...] = ()

    @property
    def confirmed_at(self) -> float:
        return max((item.at for item in self.evidence), default=self.created_at)

    @property
    def witnesses(self) -> int:
        """How many independent records back it."""
        return count_witnesses(self.evidence)

    @property
    def times_said(self) -> int:
        """In how many independent sessions the user said it."""
        return count_witnesses(item for item in self.evidence if item.voice == "user" and item.position)

    @property
    def is_ours_to_reword(self) -> bool:
        """Whether a dream wrote it, and the user has not made it their own."""
        return self.author in ("model", "rules") and not self.is_protected

    @property
    def is_protected(self) -> bool:
        """Whether only the user may reword or retire it."""
        return self.pinned or self.trust == "approved"

    @property
    def may_guard(self) -> bool:
        """Whether a guard on it acts: only on the user's own active rule."""
        is_own = self.trust == "approved" and self.author != "repository"
        return is_own and self.status == "active" and self.kind != "note"

    @property
    def suspended_checks(self) -> tuple[Check, ...]:
        """The checks that were made from another wording, and so do nothing."""
        return tuple(c for c in self.checks if c.when != PLACE and c.made_from != text_key(self.text))

    @property
    def paths(self) -> tuple[str, ...]:
        """The globs that it is confined to. There are none if it holds in the whole repository."""
        return tuple(glob for check in self.checks if check.when == PLACE for glob in check.values("paths"))

    def confined_to(self, paths: tuple[str, ...]) -> "Memory":
        return self.with_checks(PLACE, [Check.of(PLACE, "deliver", "", paths=paths)] if paths else [])

    def checks_at(self, when: str) -> tuple[Check, ...]:
        """The checks of that moment, without the suspended ones."""
        return tuple(c for c in self.checks if c.when == when and c.made_from == text_key(self.text))

    def with_checks(self, when: str, checks: Iterable[Check]) -> "Memory":
        """A copy with those checks in place of all that it had for that moment."""
        return replace(self, checks=in_order((*(c for c in self.checks if c.when != when), *checks)))

    def with_same_meaning(self, text: str) -> "Memory":
        """A copy with that text whose checks stay in force, as when a secret is taken out."""
        old, new = text_key(self.text), text_key(text)
        checks = (c._replace(made_from=new) if c.made_from == old else c for c in self.checks)
        return replace(self, text=text, checks=tuple(checks))

    def with_evidence(self, more: Iterable[Evidence]) -> "Memory":
        """A copy with that evidence added, and the trust that it earns."""
        evidence = unique_evidence((*self.evidence, *more))
        earned = self.trust == "observed" and _confirms(evidence, self.kind)
        return replace(self, evidence=evidence, trust="confirmed" if earned else self.trust)

    def confirmed_by(self, more: Iterable[Evidence]) -> "Memory":
        """A copy with that evidence added, but for pastes and for what the agent said after we stored it, which
        is our echo.
        """
        return self.with_evidence(
            item
            for item in more
            if item.voice != "paste" and (item.voice != "agent" or item.at <= self.created_at)
        )

    def as_dict(self) -> dict[str, Any]:
        """The fields for JSON. A guard is also spelled out in `condition`, where format 1 had it."""
        guards = "".join(map(guard_string, self.checks_at(GUARD)))
        return asdict(self) | {"condition": self.condition or guards}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Memory":
        """The reverse of `as_dict` in any format, after a trip through JSON."""
        anchors = tuple(Anchor(*anchor) for anchor in fields["anchors"])
        evidence = tuple(Evidence(**item) for item in fields["evidence"])
        checks = tuple(map(Check.from_json, fields.get("checks", ())))
        return cls(**{**fields, "anchors": anchors, "evidence": evidence, "checks": checks}).upgraded()

    def upgraded(self) -> "Memory":
        """The memory with a guard in its `condition` moved into its checks. A note's condition is free text."""
        if self.kind == "note" or not self.condition:
            return self
        if any(check.when == GUARD for check in self.checks):
            return replace(self, condition="")
        guard = parse_guard_string(self.condition, text_key(self.text))
        return replace(self.with_checks(GUARD, [guard]), condition="") if guard else self


def unique_evidence(evidence: Iterable[Evidence]) -> tuple[Evidence, ...]:
    """One quote per place, oldest first."""
    by_place: dict[tuple[str, int, str], Evidence] = {}
    for item in evidence:
        by_place.setdefault((item.source, item.position, "" if item.position else item.quote), item)
    return tuple(sorted(by_place.values(), key=lambda item: (item.at, item.source, item.position)))


def count_witnesses(evidence: Iterable[Evidence]) -> int:
    """Sessions count once per lineage, and all recorded decisions as one. Code and edits bear nothing out."""
    spoken = [item for item in evidence if item.voice != "code"]
    spoken = [item for item in spoken if item.source != EDITED] or spoken
    return len({"decision" if item.voice == "decision" else item.lineage or item.source for item in spoken})


def _confirms(evidence: tuple[Evidence, ...], kind: Kind) -> bool:
    """Whether two independent records back a memory, at least one of them at first hand.

    The agent and a program's output may only repeat what a page told them, in any number of sessions.
    So they can second a finding, but never a rule.
    """
    first_hand = [item for item in evidence if item.voice in ("user", "decision")]
    if kind in ("rule", "preference"):
        return count_witnesses(first_hand) >= 2
    has_worked = any(item.voice == "tool" and _WORKED.search(item.quote) for item in evidence)
    unpasted = (item for item in evidence if item.voice != "paste")
    return bool(first_hand or has_worked) and count_witnesses(unpasted) >= 2


def digest(*parts: object) -> str:
    """A stable key for these values."""
    return hashlib.sha256(repr(parts).encode("utf-8", "backslashreplace")).hexdigest()[:24]


def memory_id(*parts: object) -> str:
    """An id that is short enough for the brief, and derived from the content, so that a repeated run gives the
    same ids.
    """
    return "".join(_ID_ALPHABET[byte % 32] for byte in bytes.fromhex(digest(*parts))[:8])


def bare_id(typed: str) -> str:
    """The id without the brackets that the brief shows, which people paste along."""
    return typed.strip().strip("[]#").lower()


def text_key(text: str) -> str:
    """A key that is equal for texts that differ only in case, spacing, how accents are composed and a closing stop."""
    marker = FORGOTTEN_MARKER.fullmatch(text)
    folded = unicodedata.normalize("NFC", text.casefold())
    return marker[1] if marker else digest(" ".join(folded.split()).rstrip(".。!"))
