"""Compiles plainly worded conditions with no model. Whatever does not match in full is left to one."""

import os
import re

from dreamhooks.recall.notes._checks import Check, CheckKind, checkout_path, ref_name
from dreamhooks.recall.notes._dates import read_date

_QUOTED = r"""(?:`[^`]+`|"[^"]+"|'[^']+'|“[^”]+”|‘[^’]+’)"""
_WORD = rf"(?:{_QUOTED}|[^\s`\"'“‘]+)"
_IS = r"(?:is|are|gets?|has been|have been|was)"
_NOUN = "(?:file|folder|directory|path)"
_PATH = rf"(?:the |a )?(?P<noun>{_NOUN} )?(?P<target>{_WORD})(?P<noun2> {_NOUN})?"
_TEXT = rf"(?:the (?:text|string|word|line) )?(?P<detail>{_WORD})"
_BRANCH = rf"(?:the )?(?P<noun>branch )?(?P<target>{_WORD})(?P<noun2> branch)?"
_VERSION = r"v?\d+(?:\.[\d*x]+)*(?:-[\w.]+)?"
_APPEARS = rf"(?:appears|exists|{_IS} (?:created|pushed|added|cut|made))"
_HAS = r"(?:contains?|mentions?|includes?|says?)"

_RULES: tuple[tuple[CheckKind, str], ...] = (
    ("tag", rf"(?:a|any|the next|a new) (?:git |release )?tag {_APPEARS}|there is a new tag"),
    ("tag", rf"(?:a |the )?(?:new )?(?:git )?tag (?:matching |named |like )?(?P<target>{_WORD}) {_APPEARS}"),
    ("tag", rf"(?:a |the )?(?P<target>{_WORD}) tag {_APPEARS}"),
    ("tag", rf"(?:version )?(?P<target>{_VERSION}) {_IS} (?:tagged|released)"),
    (
        "tag",
        rf"(?:version |a tag )?(?P<detail>{_VERSION}) or (?:later|newer|higher) (?:is tagged|{_APPEARS})",
    ),
    (
        "merged",
        rf"{_BRANCH} (?:(?:{_IS} |has )?merged|merges|lands)(?: (?:into|to|in|on) (?P<detail>{_WORD}))?",
    ),
    ("exists", rf"{_PATH} (?:exists?|appears|{_IS} (?:created|added|present))"),
    (
        "gone",
        rf"{_PATH} (?:{_IS} (?:gone|deleted|removed|missing)|disappears|(?:no longer|does ?n[o']t) exists?)",
    ),
    ("lacks", rf"{_PATH} (?:lacks|(?:no longer|does ?n[o']t) (?:{_HAS}|has|have)) {_TEXT}(?: any ?more)?"),
    ("lacks", rf"{_TEXT} (?:{_IS} (?:gone from|removed from|no longer in)|disappears from) {_PATH}"),
    ("contains", rf"{_PATH} (?:{_HAS}|has(?= {_QUOTED})) {_TEXT}"),
    ("contains", rf"{_TEXT} (?:appears in|{_IS} (?:added to|in)) {_PATH}"),
    ("changed", rf"{_PATH} (?:changes|(?:has )?changed|{_IS} (?:changed|modified|edited|updated|touched))"),
)


def compile_by_rules(
    condition: str, root: str, now: float, branches: dict[str, str]
) -> tuple[list[Check], bool] | None:
    """The checks, still without baselines, and whether one of them is enough."""
    condition = " ".join(condition.split()).rstrip(".!")
    if check := _compile(condition, root, now, branches):
        return [check], False
    for joint in ("and", "or"):
        parts = re.split(rf",? {joint} ", condition, flags=re.IGNORECASE)
        checks = [_compile(part, root, now, branches) for part in parts]
        if all(checks):
            return [check for check in checks if check], joint == "or"
    return None


def _compile(text: str, root: str, now: float, branches: dict[str, str]) -> Check | None:
    text = re.sub(r"^(?:when|once|if|as soon as) ", "", text, flags=re.IGNORECASE)
    if (instant := read_date(text, now)) is not None:
        return Check("date", str(instant))
    for kind, pattern in _RULES:
        match = re.fullmatch(f"(?:after )?(?:{pattern})", text, re.IGNORECASE)
        if match and (check := _check(kind, match.groupdict(""), root, branches)):
            return check
    return None


def _check(kind: CheckKind, parts: dict[str, str], root: str, branches: dict[str, str]) -> Check | None:
    target, detail = (_unquoted(parts.get(name, "")) for name in ("target", "detail"))
    is_named = bool(parts.get("noun") or parts.get("noun2"))
    if target.lower() in ("this", "that", "my", "our", "it", "the", "a", "new", "next", "current", "some"):
        return None
    if kind == "tag":
        return Check(kind, ref_name(re.sub(r"\.x$", ".*", target) or "*"), detail)
    if kind == "merged":
        is_branch = is_named or target in branches or re.fullmatch(r"[\w.-]+/[\w./-]+", target)
        return Check(kind, ref_name(target), detail and ref_name(detail)) if is_branch else None
    if "*" in target or "://" in target:
        return None
    full = os.path.join(root, target)
    # A bare name may be code, so it counts as a file only if it is one or looks like one that is awaited.
    could_appear = kind in ("exists", "contains") and re.search(r"^[\w-]*\.[a-z][a-z0-9]{0,4}$", target)
    if not (os.path.lexists(full) or parts["noun"] or could_appear or re.search(r"[/\\]", target)):
        return None
    if kind not in ("exists", "gone") and os.path.isdir(full):
        return None
    return Check(kind, checkout_path(root, target), detail)


def _unquoted(word: str) -> str:
    return word[1:-1] if re.fullmatch(_QUOTED, word) else word
