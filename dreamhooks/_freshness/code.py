"""What one file says about a symbol. Anchors are made and checked by the same reading of it."""

from dreamhooks._freshness.syntax import (
    BUILD,
    DATA,
    SECTIONED,
    language_of,
    lists_python_packages,
    strip_comments,
)
from dreamhooks._freshness.values import assigned_expression, is_left_to_environment, is_value

HOLDS, SYMBOL_GONE, OTHER_VALUE = "", "is gone", "has another value"
# Marks a symbol that its file only borrows. Any other is gone once its definition has become an import.
IMPORTED = "import "

_MAX_PLACES = 100
_MAX_SCOPE_CHARS = 100_000
_IMPORTS_BY_NAME = ("py", "js", "jsx", "mjs", "ts", "tsx", "rs")
_NOT_NAME = str.maketrans(dict.fromkeys("\"'=:,.([{", " "))
_PACKAGE_FOLDING = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", "abcdefghijklmnopqrstuvwxyz-")
_COMMON_STEMS = frozenset(("max", "min", "defa", "num", "seco", "sec", "ms", "siz", "coun"))
_DEFINERS = frozenset(
    "def class function function* func fn type interface struct enum trait const let var val module fun "  # noqa: SIM905
    "#define record object protocol namespace table TABLE EXISTS".split()
)


class Code:
    """A file without its comments. In the symbol `server.port`, `server` is the block around `port`."""

    def __init__(self, path: str, text: str) -> None:
        self.language = language_of(path)
        self.text = strip_comments(text, self.language)
        hyphens = self.language in DATA or self.language in BUILD
        self._word_marks = "_-" if hyphens else "_"
        # To pip, Flask_Login is flask-login.
        self._folding = _PACKAGE_FOLDING if lists_python_packages(path) else None
        self._searched = self.text.translate(self._folding) if self._folding else self.text

    def verdict(self, symbol: str, value: str = "") -> str:
        if symbol.startswith(IMPORTED):
            return HOLDS if self.contains(symbol.removeprefix(IMPORTED)) else SYMBOL_GONE
        if not self.contains(symbol) or self.only_imports(symbol):
            return SYMBOL_GONE
        if not value or len(self.places(symbol)) >= _MAX_PLACES:
            return HOLDS
        expressions = [expression for _, expression in self.meant_assignments(symbol)]
        for alias in [expression for expression in expressions if expression.isidentifier()]:
            expressions += [expression for _, expression in self.meant_assignments(alias)]
        may_hold = any(is_value(given, value) or is_left_to_environment(given) for given in expressions)
        return HOLDS if may_hold else OTHER_VALUE

    def contains(self, symbol: str) -> bool:
        if self.places(symbol, limit=1):
            return True
        if self.language in BUILD and symbol.endswith(":"):  # among several targets, or with parameters
            heads = (line.partition(":") for line in self.text.split("\n") if line[:1].isalnum())
            return any(colon and symbol[:-1] in head.split() for head, colon, _ in heads)
        if is_piece(symbol):
            return flatten(symbol).rstrip(",;") in flatten(self.text)
        scope, _, name = symbol.rpartition(".")
        if not scope or not name:
            return False
        if self.language in DATA:
            return bool(self.assignments(symbol))
        return bool(self.places(name, limit=1)) and self.contains(scope)

    def defines(self, symbol: str) -> bool:
        """Whether the symbol is declared here, rather than used."""
        name = symbol.rpartition(".")[2]
        for start in self.places(name):
            words = self.line_before(start).split()
            after = self.text[start + len(name) : start + len(name) + 200].partition("\n")[0].strip()
            if self.is_declared_at(start):
                if words[0] != "import" and not after.startswith((",", "}")) and after:
                    return True
            elif all(word.isalpha() for word in words) and not {"if", "return", "while"} & set(words):
                is_method = after.startswith("(") and after.endswith("{") and "=>" not in after
                if is_method or (not name.islower() and after.startswith("= ")):
                    return True
        return any(not self.line_before(start) for start, _ in self.assignments(name))

    def is_declared_at(self, start: int) -> bool:
        """Whether the name at that place follows a word such as `def`, or a Go receiver."""
        words = self.line_before(start).split()
        return bool(words) and (words[-1] in _DEFINERS or (words[0] == "func" and words[-1].endswith(")")))

    def has_under_another_name(self, symbol: str, value: str) -> bool:
        """Whether a name that shares a word with the symbol is given the value."""
        stems = _telling_parts(symbol.rpartition(".")[2])
        for start in self.places(value):
            for name in self.line_before(start)[-120:].translate(_NOT_NAME).split():
                if stems & _telling_parts(name) and not self.verdict(name, value):
                    return True
        return False

    def has_route(self, part: str, *, is_prefix: bool) -> bool:
        """Whether a string starts with this part of a route. A prefix must be all of it."""
        return any(
            self.places(quote + part + end, limit=1)
            for quote in "\"'`"
            for end in ((quote, f"/{quote}") if is_prefix else ("",))
        )

    def only_imports(self, symbol: str) -> bool:
        if self.language not in _IMPORTS_BY_NAME or not symbol.isidentifier():
            return False
        for start in self.places(symbol, limit=2):  # a list of exports may come first
            line = self.line_before(start)
            opening = line if line.strip() else "".join(self.enclosing_lines(start)[:1])
            if opening.lstrip().startswith(("import ", "from ", "use ", "export {")):
                return not self.defines(symbol) and not self.assignments(symbol)
        return False

    def places(self, symbol: str, limit: int = _MAX_PLACES) -> list[int]:
        """Where the symbol stands as a whole word."""
        text, found = self._searched, list[int]()
        symbol = symbol.translate(self._folding) if self._folding else symbol
        marks = "_-" if "-" in symbol else self._word_marks
        start = text.find(symbol) if symbol else -1
        while start >= 0 and len(found) < limit:
            end = start + len(symbol)
            joins_left = start and _is_word(symbol[0], marks) and _is_word(text[start - 1], marks)
            if not joins_left and not (_is_word(symbol[-1], marks) and _is_word(text[end : end + 1], marks)):
                found.append(start)
            start = text.find(symbol, end)
        return found

    def assignments(self, symbol: str) -> list[tuple[int, str]]:
        """Each place that gives the symbol a value, with that expression."""
        found = []
        for start in self.places(symbol):
            expression = assigned_expression(self.text, start, start + len(symbol), self.language)
            if expression is not None:
                found.append((start, expression))
        scope, _, name = symbol.rpartition(".")
        if found or not scope or not name:
            return found
        block = scope.rpartition(".")[2]
        return [item for item in self.assignments(name) if self._is_inside(item[0], block)]

    def meant_assignments(self, symbol: str) -> list[tuple[int, str]]:
        """A bare name means the top-level one, if there is one."""
        found = self.assignments(symbol)
        if len(found) < 2:
            return found
        return [item for item in found if self._is_top_level(item[0])] or found

    def enclosing_lines(self, start: int) -> list[str]:
        """The lines that open the blocks around a place, innermost first."""
        line = self.line_before(start)
        indent = len(line) - len(line.lstrip())
        is_sectioned = self.language in SECTIONED
        if not indent and not is_sectioned:
            return []
        found: list[str] = []
        for line in reversed(self.text[max(0, start - _MAX_SCOPE_CHARS) : start].split("\n")[:-1]):
            content = line.lstrip()
            if is_sectioned and line.startswith("["):
                return [*found, content]
            if content and len(line) - len(content) < indent and content[0] not in "{)":
                found.append(content)
                indent = len(line) - len(content)
        return found

    def line_before(self, start: int) -> str:
        return self.text[max(self.text.rfind("\n", 0, start) + 1, start - _MAX_SCOPE_CHARS) : start]

    def _is_top_level(self, start: int) -> bool:
        return "(" not in self.line_before(start) and not self.enclosing_lines(start)

    def _is_inside(self, start: int, block: str) -> bool:
        lines = [self.line_before(start), *self.enclosing_lines(start)]
        return any(block in line and Code("", line).places(block, limit=1) for line in lines)


def is_piece(symbol: str) -> bool:
    """Whether it is a piece of a line rather than a name."""
    return any(mark in symbol for mark in " (='\"")


def _is_word(char: str, marks: str) -> bool:
    return bool(char) and (char.isalnum() or char in marks)


def _telling_parts(name: str) -> set[str]:
    from dreamhooks._text.subject_words import root  # a session's start seldom needs it

    spaced = name if name.isupper() else "".join(f" {char}" if char.isupper() else char for char in name)
    return {
        root(word)[:4] for word in spaced.lower().replace("_", " ").replace("-", " ").split()
    } - _COMMON_STEMS


def flatten(text: str) -> str:
    """The text without the spacing and the choice of quotes, which formatters change."""
    return "".join(text.split()).replace("'", '"')
