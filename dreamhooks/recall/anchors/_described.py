"""For "requests time out after 30 seconds": the one key that has this value and that the wording describes."""

import re
from collections.abc import Iterator

from dreamhooks.core._memory import Anchor
from dreamhooks.recall.anchors._mentions import Mentions, Value
from dreamhooks.recall.anchors._owners import has_another_owner
from dreamhooks.recall.anchors._tree import Tree
from dreamhooks.recall.anchors._values_in_code import block_around, keys_near, pin
from dreamhooks.recall.anchors._words import words_of
from dreamhooks.recall.freshness._code import Code
from dreamhooks.recall.freshness._syntax import DATA

_KEY_FILLER = words_of(
    "default max min num count seconds secs ms millis minutes hours days bytes mb kb in of per size name "
    "requires version enable use to from on at by for with is"
)
# Such as eu-west-1 or RS256, which no sentence has by chance.
_IS_CODE_WORD = re.compile(r"(?=.{5})[A-Za-z]\S*\d")
_HOLDS_SETTINGS = re.compile(r"(?:config|settings|constants|defaults)\.\w+$")


def files_describing(tree: Tree, value: Value, words: set[str]) -> list[str]:
    """A quick sieve, because a number like 30 is in hundreds of files."""
    if " " in value.text:
        return []
    words = words - _KEY_FILLER - words_of(value.text)
    found = (
        path
        for spelling in _spellings(value)
        for path, before in tree.text_before(spelling)
        if _IS_CODE_WORD.match(value.text) or words_of(before) & words
    )
    return list(dict.fromkeys(found))


def described_key(
    tree: Tree, paths: list[str], value: Value, mentions: Mentions, *, is_cited: bool
) -> list[Anchor]:
    scores = {
        anchor: score
        for path in paths
        if (code := tree.code(path))
        for key, score in _fitting_keys(path, code, value, mentions, is_cited)
        for anchor in pin(path, code, key, [value])
    }
    best = [anchor for anchor, score in scores.items() if score == max(scores.values())]
    return best if len(best) == 1 else []


def _fitting_keys(
    path: str, code: Code, value: Value, mentions: Mentions, is_cited: bool
) -> Iterator[tuple[str, int]]:
    is_number = value.text[:1].isdigit()
    words = mentions.words if is_number else mentions.words - words_of(value.text)
    for key in dict.fromkeys(key for spelling in _spellings(value) for key in keys_near(code, spelling)):
        own = words_of(key)
        assignments = code.assignments(key) if own & words or _IS_CODE_WORD.match(value.text) else []
        if not assignments:
            continue
        is_setting = code.language in DATA or key.isupper() or bool(_HOLDS_SETTINGS.search(path))
        block = words_of(block_around(code, assignments[0][0])) if len(assignments) == 1 else set()
        shared = (own | block) & words if is_setting else own & words
        speaks_for_itself = is_setting and _IS_CODE_WORD.match(value.text) and len(assignments) == 1
        is_described = bool((own & words) - _KEY_FILLER) and (
            is_cited or _is_telling(key, shared, value, is_setting)
        )
        # A value such as Europe/Oslo is too peculiar to be somebody else's by chance.
        if is_described and not is_cited and (is_number or value.text.isalpha()):
            start = assignments[0][0]
            lines = [code.line_before(start)[-120:], *code.enclosing_lines(start)]
            around = words_of(" ".join([path.removesuffix("rc"), value.text, value.unit, *lines]))
            is_described = not has_another_owner(mentions.text, own, around)
        if speaks_for_itself or is_described:
            yield key, len(shared)


def _is_telling(key: str, shared: set[str], value: Value, is_setting: bool) -> bool:
    """Away from a cited file, one word in common and a small number may be a coincidence."""
    unsaid = words_of(key) - _KEY_FILLER - shared
    if unsaid:
        return is_setting and len(unsaid) == 1 and len(words_of(key) & shared) > 1
    if not value.text[:1].isdigit():
        return is_setting and (len(shared) > 1 or key.isupper() or not value.text.isalpha())
    is_distinct = len(value.text) > 2 or len(value.amounts) > 1  # long, or with a unit
    is_beside = key.lower() == value.label or (is_setting and key.lower() == value.unit)
    return len(shared) > 1 or is_distinct or key.isupper() or is_beside


def _spellings(value: Value) -> list[str]:
    if not value.text[:1].isdigit():
        return [value.text, value.text.title()] if value.text in ("true", "false") else [value.text]
    scaled = value.amounts[:1] if value.unit == "%" else value.amounts
    amounts = [int(amount) for amount in scaled if 1 <= amount < 10**15 and amount.is_integer()]
    fractions = [f"{amount:g}" for amount in value.amounts if 0 < amount < 1]
    suffixed = [value.text + value.unit[:1]] if len(value.amounts) > 1 else []  # 15m
    return list(
        dict.fromkeys([value.text, *map(str, amounts), *map("{:_}".format, amounts), *fractions, *suffixed])
    )
