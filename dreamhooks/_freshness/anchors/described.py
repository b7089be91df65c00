"""For "requests time out after 30 seconds": the one key that has this value and that the wording describes."""

import re
from collections.abc import Iterator

from dreamhooks._core.memory import Anchor
from dreamhooks._freshness.anchors.mentions import Mentions, Value
from dreamhooks._freshness.anchors.tree import Tree
from dreamhooks._freshness.anchors.values_in_code import block_around, keys_near, pin
from dreamhooks._freshness.anchors.words import words_of
from dreamhooks._freshness.code import Code
from dreamhooks._freshness.syntax import DATA

_KEY_FILLER = words_of(
    "default max min num count seconds secs ms millis minutes hours days bytes mb kb in of per size name "
    "requires version enable use to from on at by for with is"
)
# Such as eu-west-1 or RS256, which no sentence has by chance.
_IS_CODE_WORD = re.compile(r"(?=.{5})[A-Za-z]\S*\d")
_HOLDS_SETTINGS = re.compile(r"(?:config|settings|constants|defaults)\.\w+$")

# Words that point at nobody but the project.
_NEUTRAL = words_of(
    "a an the our we it its there this that all each every any is are be has have of to in on at by for with "
    "and after most least up than no more only now currently note always must should will can keep default "
    "max min app application project repo code service server backend frontend api client http dev local "
    "request call job task query connection db log user network global total number count limit size failed "
    "use run set get accept allow hold return listen serve wait enforce support require need give make take go "
    "pin configure hard coded failure error s as build incoming outgoing time second minute hour day"
)
_CLAUSE_END = re.compile(r"[.;:!?]\s|—|\b(?:because|so|but)\b")
_PLACE = re.compile(r"\b(?:in|on|at|of|by) (?:the |an? )?([A-Za-z]+)")
_PASSIVE = re.compile(r"\b(?:is|are|gets?) \w+ed\b")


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


def has_another_owner(text: str, key: set[str], surroundings: set[str]) -> bool:
    """Whether what leads up to the key's words, or a place that the clause gives, is unknown to the code."""
    for clause in _CLAUSE_END.split(text):
        said = words_of(clause) & key
        if said:
            words = re.sub(r"(?i)\b(time)[sd]? (out|zone)\b", r"\1\2", clause).split()
            first = next((n for n, word in enumerate(words) if words_of(word) & key), 0)
            # In "uploads are retried" the subject is what the setting acts on.
            is_passive = _PASSIVE.search(" ".join(words[: first + 1]))
            is_acted_on = is_passive and (len(said) > 1 or words_of(is_passive[0]) & key)
            subject = [] if is_acted_on else [word for word in words[:first] if not word[0].isdigit()]
            if words_of(" ".join(subject + _PLACE.findall(clause))) <= _NEUTRAL | key | surroundings:
                return False
    return True
