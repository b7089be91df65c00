"""Reads from an English rule the commands and files that it forbids. Whatever is in doubt is left out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from dreamhooks._core.errors import UsageError
from dreamhooks._core.memory import MAX_TEXT_CHARS
from dreamhooks._guards.guard import MAX_PATTERNS, Guard, command_pattern, enforcing, path_pattern
from dreamhooks._guards.matching import caught_by
from dreamhooks._guards.steps import Checkout, steps_of
from dreamhooks._offline.known_commands import PROGRAMS, command_at, spellings
from dreamhooks._offline.signals import CHATTER, TOLD

_MAX_SENTENCE_CHARS = 400
_NO = r"(?:never(?: ever)?|don'?t(?: ever)?|do not(?: ever)?|(?:must|should) ?n[o']t|stop|avoid|no more|no longer)"
_USE = r"(?:use|using|run|running|call|calling|invoke|invoking|execute|pass|passing)"
_EDIT = r"(?:hand[- ]|manually |directly )?(?:edit|modify|touch|chang|writ|overwrit)(?:e|ed|ing|ten)?"
_PATH = r"`[^`]{1,200}`|[\w.*@/\\\[\]-]{0,200}[\w*/\\]"
_FILLER = r"(?:(?:the|a|an|plain|bare|raw|with) )*"

_OPENING = re.compile(rf"(?i)(?:(?:{CHATTER}|{TOLD}|remember)\s*(?:[,:;.!—]+|-+ )\s*)+")
_SIGNAL = re.compile(
    r"(?i)\b(?:no|not|never|\w+n'?t|stop|avoid|instead|rather|over|banned|forbidden|p?npm|yarn|bun|uv|poetry|pdm)\b"
)
_BAN = re.compile(rf"(?i)\b{_NO} (?P<verb>{_USE} )?{_FILLER}")
_CONTRAST = re.compile(
    rf"(?i)(?:\b(?:not|never|instead of|rather than)|(?P<over>\bover)|(?:^|(?<=, ))no) (?:{_USE} )?{_FILLER}"
)
_BAN_ON_EDITS = re.compile(
    rf"(?i)\b{_NO} {_EDIT} (?:(?:to|the|any|anything|generated(?! folder| dir)|files?|code|in|under|inside)\s)*"
    rf"(?P<path>{_PATH})(?P<folder> (?:folder|directory|dir)\b)?"
)
_NOT_TO_BE_EDITED = re.compile(
    rf"(?i)^(?:(?:the|files|in|under)\s)*(?P<path>{_PATH})(?P<folder> (?:folder|directory|dir)\b)? [^.]{{0,80}}?"
    rf"\b(?:(?:must|should) (?:not|never) be (?:modified|{_EDIT})|{_NO} {_EDIT} (?:it|them))\b"
)
_BANNED = re.compile(r"(?i) (?:is|are) (?:banned|forbidden|not allowed)\b")
# Such a flag says by itself what it skips, so the words before it need not name a command.
_SKIPPING = re.compile(
    rf"(?i)(?:\b{_NO} (?:skip|bypass|disabl|circumvent)[\w -]{{1,40}} (?:with|using|via|by passing)"
    r"|\b(?:again|it|this|commit|push),? without) `?(?P<flag>--(?:no|skip)-[\w-]+)`?"
)
# A project has one package manager, so to choose one is to forbid the others.
_RIVALS = {
    "pnpm": ("npm", "yarn"),
    "npm": ("pnpm", "yarn"),
    "yarn": ("npm", "pnpm"),
    "bun": ("npm", "pnpm", "yarn"),
    **dict.fromkeys(("uv", "poetry", "pdm"), ("pip install",)),
}
_CHOICE = re.compile(
    r"(?i)(?:(?:please|always|only|just|we|this (?:repo\w*|project)) )*uses? (?:only )?"
    rf"`?(?P<tool>{'|'.join(_RIVALS)})\b`?(?: instead)?"
)
_BUILT_FOLDERS = frozenset({"generated", "vendor", "dist", "node_modules", "migrations"})
_NEXT_ITEM = re.compile(r"(?:,? n?or|,(?= \S+,? n?or )) ")
_FLAG = re.compile(r"`?(--[a-z][\w-]+)`?")
_WITH_FLAG = re.compile(r" (?:with|using) (?:the )?`?(--?[a-zA-Z][\w-]*)`?")
_GIT_IN_WORDS = re.compile(
    r"(?i)(?P<force>force[- ]push(?:ing|es)?)|push(?:ing)?(?: directly| straight)? to `?(?P<branch>main|master)\b`?"
    r"|(?P<verb>commit|push)(?:t?ing)?(?= (?:with|using|without|unless|until)\b)"
    r"|(?P<amend>amend(?:ing)?\b(?: commits)?)"
)
# After a forbidden command, anything else narrows the rule in a way that no pattern can.
_PLAIN_END = re.compile(
    r"(?i)(?: (?:here|again|ever|anymore|directly|manually|by hand|please|at all|flag|option|commands?|files?"
    r"|in (?:this|the|our) (?:repo\w*|project|codebase|monorepo)))*\s*(?:$|[.,;:!()—–]|- |because|since|as )"
)
_EXCEPTION = re.compile(
    r"(?i)\b(?:unless|except|until|without|if|when|while|before|after)\b|^(?:in|for|on) (?!th)"
)
_CHOOSES = re.compile(r"(?i)\b(?:use|uses|using|run|prefer)\b")


def guard_for(rule: str) -> Guard | None:
    """The guard that a rule's wording asks for, if any.

    It asks instead of denying when the rule has conditions or exceptions.
    """
    text = rule[:MAX_TEXT_CHARS].replace("’", "'")
    text = re.sub(r"(?<![\w/*])\*\*(\w[^*\n]*)\*\*(?![\w/*])", r"\1", text)  # Markdown's bold
    found: dict[str, bool] = {}
    for sentence in re.split(r"(?<=\S[.!?])\s+|\n", text) if _SIGNAL.search(text) else ():
        sentence = without_opening(" ".join(sentence.split()))
        if sentence.endswith("?") or len(sentence) > _MAX_SENTENCE_CHARS:
            continue
        stated = [*_commands(sentence), *_paths(sentence)]
        for pattern, end in stated or _implied(sentence, text):
            found[pattern] = bool(_PLAIN_END.match(sentence, end)) and not _EXCEPTION.search(sentence)
    if not found:
        return None
    return enforcing(text, tuple(found)[:MAX_PATTERNS], "deny" if all(found.values()) else "ask")


def without_opening(correction: str) -> str:
    """The correction without its opening: "use pnpm" for "No, again: use pnpm"."""
    return correction[opening.end() :] if (opening := _OPENING.match(correction)) else correction


def _implied(sentence: str, rule: str) -> Iterator[tuple[str, int]]:
    """What is forbidden in other words than a command after "never" or "not"."""
    first = command_at(sentence, 0, expected=True, any_quoted=False)
    commands: Sequence[str] = ()
    if first and (match := _BANNED.match(sentence, first[1])):
        commands = [first[0]]
    elif match := _SKIPPING.search(sentence):
        commands = [match["flag"]]
    elif (match := _CHOICE.match(sentence)) and _PLAIN_END.match(sentence, match.end()):
        rivals = _RIVALS[match["tool"].lower()]
        is_discussed = {rival.split()[0] for rival in rivals} & {each.split()[0] for each in _named(rule)}
        commands = () if is_discussed else rivals
    for spelling in (each for command in commands for each in spellings(command, sentence)):
        with suppress(UsageError):
            yield command_pattern(spelling), match.end() if match else 0


def _commands(sentence: str) -> Iterator[tuple[str, int]]:
    banned = {match.end(): match for signal in (_CONTRAST, _BAN) for match in signal.finditer(sentence)}
    for start, signal in banned.items():
        items = list(_items(sentence, start, signal))
        rest = sentence[: signal.start()] + " " + sentence[items[-1][1] :] if items else ""
        for command, _ in items:
            with suppress(UsageError):
                patterns = [command_pattern(each) for each in spellings(command, rest)]
                wanted = steps_of("Bash", {"command": "\n".join(_named(rest))}, "", Checkout("", ""))
                if not any(caught_by(each, step, direct=True) for each in patterns for step in wanted):
                    yield from ((pattern, items[-1][1]) for pattern in patterns)


def _items(sentence: str, at: int, signal: re.Match[str]) -> Iterator[tuple[str, int]]:
    """The commands that follow a signal, as in "npm, npx or yarn", each with where it ends."""
    before = sentence[: signal.start()]
    is_ban = signal.re is _BAN
    has_rival = any(_named(before))
    if not is_ban and signal["over"] and "prefer" not in before.lower():
        return
    if not is_ban and before and not (has_rival or _CHOOSES.search(before) or _FLAG.match(sentence, at)):
        return
    verb = (signal["verb"] or "").lower() if is_ban else ""
    while item := _item(sentence, at, expected=bool(verb) if is_ban else has_rival, run="run" in verb):
        yield item
        more = _NEXT_ITEM.match(sentence, item[1])
        if not more:
            return
        at = more.end()


def _item(sentence: str, at: int, *, expected: bool, run: bool) -> tuple[str, int] | None:
    if flag := _FLAG.match(sentence, at):
        context = [command for command in _named(sentence[:at]) if not command.startswith("-")]
        words = [word for word in context[-1].split() if not word.startswith("-")] if context else []
        return " ".join([*words[:2], flag[1]]), flag.end()
    found = command_at(sentence, at, expected=expected, any_quoted=run)
    if not found and (git := _GIT_IN_WORDS.match(sentence, at)):
        how = "push --force" if git["force"] else "commit --amend" if git["amend"] else git["verb"]
        found = f"git {(how or 'push ' + git['branch']).lower()}", git.end()
    if found and (flag := _WITH_FLAG.match(sentence, found[1])):
        return f"{found[0]} {flag[1]}", flag.end()
    return found


def _named(text: str) -> Iterator[str]:
    """The commands that some text mentions."""
    end = 0
    for word in re.finditer(r"`[^`]+`|[\w./-]+", text):
        is_quoted = word[0].startswith("`")
        if word.start() >= end and (is_quoted or word[0].rstrip(".").lower() in PROGRAMS):
            command, end = command_at(text, word.start(), expected=True, any_quoted=False) or ("", end)
            yield from filter(None, [command])


def _paths(sentence: str) -> Iterator[tuple[str, int]]:
    for match in (*_BAN_ON_EDITS.finditer(sentence), *_NOT_TO_BE_EDITED.finditer(sentence)):
        first, end = match["path"].strip("`"), match.end()
        is_bare_folder = first in _BUILT_FOLDERS and _PLAIN_END.match(sentence, end)
        names = [first + "/" * bool(match["folder"] or is_bare_folder)]
        while (more := _NEXT_ITEM.match(sentence, end)) and (
            name := re.compile(_PATH).match(sentence, more.end())
        ):
            names.append(name[0].strip("`"))
            end = name.end()
        for path in filter(_is_path, names):
            with suppress(UsageError):
                yield path_pattern(path.replace("//", "/")), end


def _is_path(name: str) -> bool:
    """Whether the word is a path. `user.id` and "and/or" are not."""
    return bool(
        re.search(r"/$|[/\\].*[/\\.*]|^\.?/|^\*|^\.\w|^(?:src|lib|app|docs|packages)/", name)
    ) or bool(
        re.search(
            r"\.(?:lock|lockb|json|ya?ml|toml|md|sql|txt|xml|sum|mod|py|[jt]sx?|go|rs|rb|css|html)$", name
        )
    )
