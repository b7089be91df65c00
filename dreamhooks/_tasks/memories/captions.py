"""A caption is a memory in one short line. This is how one is checked, and what stands in where there is none."""

import re
from collections.abc import Mapping

from dreamhooks._core.memory import Memory, digest
from dreamhooks._store.database import Database
from dreamhooks._store.deliverable import DELIVERABLE
from dreamhooks._store.memories import select_memories
from dreamhooks._text.prompting import shorten_by_word

CAPTION_TASK = "compress-cues"
MAX_CAPTION_CHARS = 75
# Several pictures' worth, so that others can step in for those that are stale or in the brief.
MOST_CAPTIONED = 1_000

_WORD = re.compile(r"[A-Za-z0-9_$@./:=*+#~-]+")
_CODE_LIKE = re.compile(r"\d|_|[a-z][A-Z]|\w\w[.:]\w\w|^--?\w|^[@$.]\w|/.*[/.]")
_OTHER_NEGATIONS = (
    r"\b(?:nicht|nie(?:mals)?|kein\w*|pas|jamais|nunca|não|не|нельзя|никогда)\b"
    r"|[不别別勿禁没沒]|ない|ません|않|마세요|금지"
)
_PROHIBITION = re.compile(r"\b(?:never|avoid|do not|don['’]t|must not|should not|shouldn['’]t)\b", re.I)
_NEGATION = re.compile(
    rf"\b(?:no|not|never|none|nor|cannot|avoid\w*|without)\b|n['’]t\b|{_OTHER_NEGATIONS}", re.I
)
_CONTRAST = re.compile(r"\b(?:instead|rather|only|unless|except|over|fail\w*|break\w*|reject\w*)\b", re.I)
_ARTICLE = re.compile(r"(`[^`]*`)|(?<!\S)(?:[Tt]he|an?) (?=[\w`])")


def captioned_memories(db: Database) -> list[Memory]:
    """The memories that get a line on the mural, best first."""
    return select_memories(
        db,
        f"""WHERE {DELIVERABLE}
           ORDER BY pinned DESC, trust = 'observed', importance DESC, quality DESC, confirmed_at DESC, id LIMIT ?""",
        (MOST_CAPTIONED,),
    )


def caption_key(text: str) -> str:
    return digest(text)


def caption_for(text: str, cached: Mapping[str, str]) -> str:
    return cached.get(caption_key(text)) or mechanical_caption(text)


def plain(text: str) -> str:
    return " ".join(text.replace("`", "").split())


def flaw_in_caption(caption: str, text: str) -> str:
    """Why the caption cannot stand for the text, or ""."""
    text = plain(text)
    if not 0 < len(caption) <= MAX_CAPTION_CHARS:
        return f"it is empty or longer than {MAX_CAPTION_CHARS} characters"
    for name in _identifiers(caption):
        if not re.search(rf"(?<![A-Za-z0-9_]){re.escape(name)}(?![A-Za-z0-9_])", text):
            return f"the memory does not say {name}"
    if _forbids(text) and not _NEGATION.search(caption):
        return "it drops a negation"
    if _NEGATION.search(caption) and not (_NEGATION.search(text) or _CONTRAST.search(text)):
        return "it adds a negation"
    return ""


def mechanical_caption(text: str) -> str:
    """The text if it fits. Otherwise its start, and its prohibition if that comes later; "…" marks each cut."""
    if len(plain(text)) <= MAX_CAPTION_CHARS:
        return plain(text)
    text = plain(_ARTICLE.sub(lambda match: match[1] or "", text))
    caption = shorten_by_word(text, MAX_CAPTION_CHARS)
    negation = _PROHIBITION.search(text) or _NEGATION.search(text)
    if negation and _forbids(text) and caption != text and negation.start() > MAX_CAPTION_CHARS // 2:
        start = shorten_by_word(text, MAX_CAPTION_CHARS // 2)
        return f"{start} {shorten_by_word(text[negation.start() :], MAX_CAPTION_CHARS - len(start) - 1)}"
    return caption


def is_prohibition(caption: str) -> bool:
    return any(_PROHIBITION.match(clause.strip()) for clause in re.split(r"[,;:.] | - ", caption))


def _forbids(text: str) -> bool:
    """Whether the text forbids something.

    A "not" in a later sentence usually belongs to the reason, which a caption may drop.
    """
    return bool(_PROHIBITION.search(text) or _NEGATION.search(re.split(r"\. |。", text)[0]))


def _identifiers(text: str) -> list[str]:
    words = (word.rstrip(".:") for word in _WORD.findall(text))
    return [part for word in words for part in re.split("[=+]", word) if _CODE_LIKE.search(part)]
