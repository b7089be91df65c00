"""Splits a shell script into its simple commands, in one pass and with no imports, because a hook waits for it."""

_MAX_DEPTH = 20
_ENDS_WORD = frozenset(" \t\r\n;&|()<>")
_SPECIAL = _ENDS_WORD | frozenset("\\'\"`$")
UNKNOWN = "$…"  # stands for what only the shell can work out
_TO_FILE = (">", ">>", ">|", "&>", "&>>")
KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{"})
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})


class _Unparsable(Exception):
    pass


class Command(list[str]):
    """A simple command: its unquoted words, and how it is connected."""

    outputs: tuple[str, ...] = ()  # the files that its standard output is redirected to
    has_inline_input = False  # a heredoc or a here-string
    piped_from: "Command | None" = None
    is_nested = False  # in a subshell or a substitution


def simple_commands(script: str) -> list[Command]:
    """The script's simple commands, nested ones included. A script that does not parse has none."""
    found: list[Command] = []
    try:
        _Reader(script, found, 0).commands()
    except _Unparsable:
        return []
    return [words for words in found if words]


class _Reader:
    def __init__(self, text: str, found: list[Command], depth: int) -> None:
        self._text = text
        self._at = 0
        self._found = found
        self._depth = depth
        self._heredocs: list[tuple[str, bool, Command]] = []  # delimiter, whether it expands, its command

    def commands(self, *, in_parentheses: bool = False) -> None:
        self._descend()
        text, words = self._text, self._begin()
        while self._at < len(text):
            char = text[self._at]
            if char in " \t\r" or text.startswith("\\\n", self._at):
                self._at += 2 if char == "\\" else 1
            elif char == "#":
                end = text.find("\n", self._at)
                self._at = len(text) if end < 0 else end
            elif char in "<>" or text.startswith("&>", self._at):
                self._redirection(words)
            elif char in "\n;&|":
                feeder = words if self._separator() == "|" else None
                words = self._begin()
                words.piped_from = feeder
            elif char == "(":
                self._group(words)
                words = self._begin()
            elif char == ")":
                break
            else:
                words = self._add_word(words)
        if in_parentheses != (self._at < len(text)):
            raise _Unparsable
        self._at += 1
        self._depth -= 1

    def _separator(self) -> str:
        size = 2 if self._text.startswith((";;", ";&", "||"), self._at) else 1
        separator = self._text[self._at : self._at + size]
        self._at += size
        if separator in (";;", ";&"):
            self._skip_case_pattern()
        elif separator == "\n":
            self._heredoc_bodies()
        return separator

    def _add_word(self, words: Command) -> Command:
        """Returns the command that the next word belongs to."""
        word = self._word()
        if word.isdigit() and self._text.startswith(("<", ">"), self._at):
            self._redirection(words, descriptor=word)
            return words
        words.append(word)
        if word == "[[" and len(words) < 6 and KEYWORDS.issuperset(words[:-1]):
            self._skip_test()
        elif words[:1] == ["function"] and len(words) == 2:
            words.clear()
        elif word == "in" and words[-3:-2] == ["case"] and words[0] in ("case", "do", "then", "else"):
            self._skip_case_pattern()
            return self._begin()
        return words

    def _skip_test(self) -> None:
        """Skips from `[[` to `]]`, between which the operators start no command."""
        while self._word() != "]]":
            if self._at >= len(self._text):
                raise _Unparsable
            self._at += 1

    def _begin(self) -> Command:
        command = Command()
        command.is_nested = self._depth > 1
        self._found.append(command)
        return command

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise _Unparsable

    def _skip_case_pattern(self) -> None:
        while self._text[self._at : self._at + 1].isspace():
            self._at += 1
        if not self._text.startswith("esac", self._at):
            self._up_to(")")

    def _group(self, words: list[str]) -> None:
        if self._text.startswith("((", self._at) or (words and words[-1].endswith("=")):
            self._skip_nested("(", ")")  # arithmetic, or an array
        elif self._text.startswith("()", self._at):
            words.clear()  # the name of a function
            self._at += 2
        else:
            self._at += 1
            self.commands(in_parentheses=True)

    def _redirection(self, words: Command, descriptor: str = "1") -> None:
        text, start = self._text, self._at
        while self._at < len(text) and text[self._at] in "<>&|" and self._at < start + 3:
            self._at += 1
        operator = text[start : self._at]
        if text.startswith("(", self._at):
            self._at += 1
            self.commands(in_parentheses=True)
            return
        self._at += operator == "<<" and text.startswith("-", self._at)
        while text.startswith((" ", "\t"), self._at):
            self._at += 1
        start = self._at
        target = self._word()
        if operator in _TO_FILE and descriptor == "1":
            words.outputs += (target,)
        words.has_inline_input |= operator.startswith("<<")
        if operator == "<<":
            self._heredocs.append((target, text[start : self._at] == target, words))

    def _heredoc_bodies(self) -> None:
        heredocs, self._heredocs = self._heredocs, []
        for delimiter, expands, words in heredocs:
            body = _Reader(self._lines_before(delimiter), self._found, self._depth)
            if words and words[0] in SHELLS and all(word.startswith("-") for word in words[1:]):
                body.commands()
            elif expands:
                body._expanded("")

    def _lines_before(self, delimiter: str) -> str:
        text, start = self._text, self._at
        while self._at < len(text):
            line_start, end = self._at, text.find("\n", self._at)
            self._at = len(text) if end < 0 else end + 1
            if text[line_start : self._at].strip("\t\r\n") == delimiter:
                return text[start:line_start]
        return text[start:]

    def _word(self) -> str:
        text, parts = self._text, []
        while self._at < len(text) and (char := text[self._at]) not in _ENDS_WORD:
            start = self._at
            self._at += 1
            if char == "\\":
                parts.append(text[self._at : self._at + 1].strip("\n"))
                self._at += 1
            elif char == "'":
                parts.append(self._up_to("'"))
            elif char == '"':
                parts.append(self._expanded('"'))
            elif text.startswith("$'", start):
                self._at += 1
                parts.append(self._up_to_unescaped("'"))
            elif char in "$`":
                parts.append(self._expansion(char))
            else:
                while self._at < len(text) and text[self._at] not in _SPECIAL:
                    self._at += 1
                parts.append(text[start : self._at])
        return "".join(parts)

    def _expanded(self, closer: str) -> str:
        """Text in which only substitutions are special: up to `closer`, or with none to the end."""
        text = self._text
        parts: list[str] = []
        while self._at < len(text):
            char = text[self._at]
            self._at += 1
            if char == closer:
                return "".join(parts)
            if char == "\\" and text.startswith(("\\", '"', "$", "`", "\n"), self._at):
                char = text[self._at].strip("\n")
                self._at += 1
            elif char in "$`":
                char = self._expansion(char)
            parts.append(char)
        if closer:
            raise _Unparsable
        return "".join(parts)

    def _expansion(self, opener: str) -> str:
        if opener == "`":
            _Reader(self._up_to_unescaped("`"), self._found, self._depth).commands()
        elif self._text.startswith("((", self._at):
            self._skip_nested("(", ")")
        elif self._text.startswith("{", self._at):
            self._skip_nested("{", "}")
        elif self._text.startswith("(", self._at):
            self._at += 1
            self.commands(in_parentheses=True)
        else:
            return opener
        return UNKNOWN

    def _up_to(self, closer: str) -> str:
        start, end = self._at, self._text.find(closer, self._at)
        if end < 0:
            raise _Unparsable
        self._at = end + 1
        return self._text[start:end]

    def _up_to_unescaped(self, closer: str) -> str:
        text, start = self._text, self._at
        while self._at < len(text):
            char = text[self._at]
            self._at += 2 if char == "\\" else 1
            if char == closer:
                return text[start : self._at - 1]
        raise _Unparsable

    def _skip_nested(self, opener: str, closer: str) -> None:
        depth = 0
        while self._at < len(self._text):
            char = self._text[self._at]
            self._at += 1
            depth += (char == opener) - (char == closer)
            if not depth:
                return
        raise _Unparsable
