"""Finds what a memory cites in the code. Only what holds in the checkout now becomes an anchor."""

import os
import re
from collections.abc import Iterable, Iterator

from dreamhooks._core.memory import MAX_TEXT_CHARS, Anchor
from dreamhooks._core.paths import is_within
from dreamhooks._core.project import Project
from dreamhooks._freshness.anchors.asserted import asserted_text
from dreamhooks._freshness.anchors.mentions import Mentions, Value, read_mentions
from dreamhooks._freshness.anchors.tree import Tree
from dreamhooks._freshness.anchors.values_in_code import piece_giving, pin, pin_closest_key
from dreamhooks._freshness.code import IMPORTED
from dreamhooks._freshness.syntax import DATA, is_test, language_of

MAX_ANCHORS = 12

_MAX_MENTIONS = 24
_MAX_FILES_READ = 60  # for one name or number
_MAX_NAMESAKES = 3
_MAX_USERS = 8  # in more files than this, a name says nothing about any one of them
# Where each runner keeps its commands, and how the file spells one.
COMMAND_FILES = {
    "script": (("package.json", "scripts.{}"), ("composer.json", "scripts.{}"), ("deno.json", "tasks.{}")),
    "make": (("Makefile", "{}:"), ("makefile", "{}:"), ("GNUmakefile", "{}:")),
    "just": (("justfile", "{}:"), ("Justfile", "{}:")),
    "tool": (("pyproject.toml", "{}"), ("package.json", "{}")),
}


class AnchorFinder:
    """A view of the checkout as it was at first use. Make one for a run and ask it about every memory."""

    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._tree = Tree(project)

    def find(self, text: str, hints: Iterable[Anchor] = ()) -> tuple[Anchor, ...]:
        """The anchors of the text, and those of a model's hints that hold."""
        text = text[:MAX_TEXT_CHARS]
        mentions = read_mentions(text)
        cited = self._cited_paths(mentions)
        found = [*self._commands(mentions, cited)]
        for name, is_code in list(mentions.names.items())[:_MAX_MENTIONS]:
            if not ("." in name and self._tree.matches(name)):
                found += self._module(name, mentions) or self._symbol(name, is_code, mentions, cited)
        found += self._unnamed_values(text, mentions, cited, found)
        found += self._claimed([hint for hint in hints if not _is_disowned(hint, text)], mentions)
        return _most_specific([*map(self._marked_if_imported, found), *map(Anchor, cited)])

    def holding(self, text: str, claims: Iterable[Anchor]) -> tuple[Anchor, ...]:
        """The anchors of a model's claims that hold, with nothing guessed beside them."""
        found = self._claimed(list(claims), read_mentions(text[:MAX_TEXT_CHARS]))
        return _most_specific(list(map(self._marked_if_imported, found)))

    def _claimed(self, claims: list[Anchor], mentions: Mentions) -> list[Anchor]:
        return [anchor for claim in claims[:_MAX_MENTIONS] for anchor in self._hinted(claim, mentions.values)]

    def _cited_paths(self, mentions: Mentions) -> list[str]:
        choices = [self._existing(written) for written in mentions.paths[:_MAX_MENTIONS]]
        cited = [paths[0] for paths in choices if len(paths) == 1]
        for paths in choices:
            if len(paths) > 1:
                fitting = _inside(paths, cited) or [
                    path for path in paths if any(self._has(path, name) for name in mentions.names)
                ]
                cited += fitting if len(fitting) == 1 else []
        return cited

    def _existing(self, written: str) -> list[str]:
        def is_here(path: str) -> bool:
            real = os.path.realpath(os.path.join(self._root, path))
            return is_within(real, self._root) and os.path.exists(real)

        return [path for path in self._tree.matches(written)[:_MAX_FILES_READ] if is_here(path)]

    def _commands(self, mentions: Mentions, cited: list[str]) -> Iterator[Anchor]:
        for runner, command in mentions.commands[:_MAX_MENTIONS]:
            for file_name, spelling in COMMAND_FILES[runner]:
                symbol = spelling.format(command)
                nearby = [path for folder in cited for path in self._tree.matches(f"{folder}/{file_name}")]
                paths = [*nearby, *self._tree.matches(file_name)[:_MAX_FILES_READ]]
                yield from [Anchor(path, symbol) for path in paths if self._has(path, symbol)][:1]

    def _module(self, name: str, mentions: Mentions) -> list[Anchor]:
        """The anchors of `shop.billing` or `shop.billing.charge`: the Python file, and what it defines."""
        package, _, last = name.replace(".", "/").rpartition("/")
        if not package:
            return []
        modules = self._existing(f"{package}/{last}.py")
        if len(modules) == 1:
            return [Anchor(modules[0])]
        homes = self._defining(self._existing(f"{package}.py"), last)[:1] if "/" in package else []
        return self._pinned(homes, last, mentions.values[:_MAX_MENTIONS]) or _first(homes, last)

    def _symbol(self, name: str, is_code: bool, mentions: Mentions, cited: list[str]) -> list[Anchor]:
        values = [value for value in mentions.values[:_MAX_MENTIONS] if value.text != name]
        named = [path for path in cited if self._has(path, name)]
        if named:
            pinned = self._pinned(named, name, values)
            defining = self._defining(named, name)
            if values and not (pinned or defining):  # the cited file only uses it
                homes = self._defining(self._search(name, []), name)
                pinned = self._pinned(homes, name, values) if len(homes) == 1 else []
                return pinned + _first(named if is_code or "_" in name else [], name)
            return pinned or [
                Anchor(path, name) for path in (defining or (named if is_code or "_" in name else []))[:1]
            ]
        paths = self._search(name, cited)
        defining = self._defining(paths, name)
        is_plain_word = not is_code and name.isalpha() and name.islower()
        pinned = self._pinned(defining or paths, name, values)
        if pinned and len({anchor.path for anchor in pinned}) <= _MAX_NAMESAKES:
            return [anchor for anchor in pinned if anchor.path == pinned[0].path]
        homes = defining or [path for path in paths if is_code and self._uses(path, name)]
        is_acronym = not is_code and name.isupper()
        is_common = len(homes) > (_MAX_USERS if is_code else _MAX_NAMESAKES)
        return [] if is_plain_word or is_acronym or is_common else _first(homes, name)

    def _unnamed_values(
        self, text: str, mentions: Mentions, cited: list[str], found: list[Anchor]
    ) -> list[Anchor]:
        """For "port 8080, see config.toml": the key that has the value in a cited file."""
        codes = [(path, code) for path in cited if (code := self._tree.code(path))]
        return [
            anchor
            for value in mentions.values[:_MAX_MENTIONS]
            if any(map(str.isdigit, value.text))
            and not any(self._pinned([a.path], a.symbol, [value]) for a in found)
            for path, code in codes
            for anchor in pin_closest_key(path, code, value, text)
        ]

    def _hinted(self, hint: Anchor, values: list[Value]) -> list[Anchor]:
        paths = self._existing(hint.path.strip("` ")) if hint.path else []
        symbol = hint.symbol.strip("` ").removeprefix(IMPORTED).removesuffix("()")[:200]
        if not symbol:
            return [Anchor(path) for path in paths if len(paths) == 1]
        if hint.path and not paths:
            return []
        holders = [path for path in paths if self._has(path, symbol)]
        if not hint.path:
            holders = self._search(symbol, [])
            holders = self._defining(holders, symbol) or holders
        if hint.value and not any(v.text == hint.value and v.is_threshold for v in values):
            pinned = self._pinned(holders, symbol, [Value(hint.value.strip("`\"' "))])
            pinned = pinned or self._pinned(holders, symbol, read_mentions(hint.value).values[:1])
            return pinned[:1] or self._spelled_out(holders[:1], symbol, hint.value.strip("`\"' "))
        return self._pinned(holders[:1], symbol, values[:_MAX_MENTIONS]) or _first(holders, symbol)

    def _spelled_out(self, paths: list[str], symbol: str, value: str) -> list[Anchor]:
        """The piece of the line as an anchor, for a value that is no plain assignment, as in `options.strict ??
        false`.
        """
        codes = ((path, self._tree.code(path)) for path in paths)
        pieces = ((path, piece_giving(code, symbol, value)) for path, code in codes if code)
        return [Anchor(path, piece) for path, piece in pieces if piece]

    def _marked_if_imported(self, anchor: Anchor) -> Anchor:
        code = self._tree.code(anchor.path) if anchor.symbol else None
        is_imported = code and code.only_imports(anchor.symbol)
        return Anchor(anchor.path, IMPORTED + anchor.symbol) if is_imported else anchor

    def _search(self, symbol: str, cited: list[str]) -> list[str]:
        paths = self._narrowed(self._tree.files_with(symbol), cited)
        found = [path for path in paths[:_MAX_FILES_READ] if self._has(path, symbol)]
        return sorted(found, key=lambda path: language_of(path) in DATA)

    def _narrowed(self, paths: list[str], cited: list[str]) -> list[str]:
        paths = _inside(paths, cited) or paths
        return [path for path in paths if not is_test(path)] or paths

    def _has(self, path: str, symbol: str) -> bool:
        code = self._tree.code(path)
        return bool(code and code.contains(symbol))

    def _uses(self, path: str, name: str) -> bool:
        """Whether the file really uses the name: not as a flag in some example, nor as a long chain of calls
        whose parts merely occur.
        """
        if name.startswith("--"):
            return not is_test(path)
        code = self._tree.code(path)
        return name.count(".") < 2 or bool(code and (code.language in DATA or code.places(name, limit=1)))

    def _defining(self, paths: list[str], symbol: str) -> list[str]:
        return [path for path in paths if (code := self._tree.code(path)) and code.defines(symbol)]

    def _pinned(self, paths: list[str], symbol: str, values: list[Value]) -> list[Anchor]:
        codes = ((path, self._tree.code(path)) for path in paths if values)
        return [anchor for path, code in codes if code for anchor in pin(path, code, symbol, values)]


def _first(paths: list[str], symbol: str) -> list[Anchor]:
    return [Anchor(path, symbol) for path in paths[:1]]


def _inside(paths: list[str], folders: list[str]) -> list[str]:
    prefixes = tuple(f"{folder}/" for folder in folders)
    return [path for path in paths if path.startswith(prefixes)]


def _is_disowned(hint: Anchor, text: str) -> bool:
    name = hint.symbol.removesuffix("()") or hint.path.rpartition("/")[2]
    mention = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    return bool(mention.search(text)) and not mention.search(asserted_text(text))


def _most_specific(anchors: list[Anchor]) -> tuple[Anchor, ...]:
    """A value implies its symbol, and a symbol its file."""
    implied = {Anchor(anchor.path) for anchor in anchors if anchor.symbol}
    for path, symbol, value in anchors:
        if value:
            implied |= {Anchor(path, symbol), Anchor(path, symbol.rpartition(".")[2])}
    return tuple(anchor for anchor in dict.fromkeys(anchors) if anchor not in implied)[:MAX_ANCHORS]
