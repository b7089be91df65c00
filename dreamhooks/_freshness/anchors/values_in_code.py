"""Ties a value that a memory states to the assignment in the code that gives it."""

import math
import re
from collections.abc import Iterable

from dreamhooks._core.memory import Anchor
from dreamhooks._freshness.anchors.mentions import Value
from dreamhooks._freshness.code import Code
from dreamhooks._freshness.syntax import DATA
from dreamhooks._freshness.values import canonical, is_arithmetic, is_release_of, literals
from dreamhooks._text.terms import key_roots

_MAX_WHOLE_CHARS = 60
_UNIT = re.compile(r"second|minute|hour|day|milli|_secs|_ms", re.IGNORECASE)
_WITH_SUFFIX = re.compile(r"(\d+(?:\.\d+)?)[A-Za-z]{1,3}")
_OPTION = re.compile(r", *(?!default)\w+=-?[\d.]+")  # the bound in Field(40, ge=1) is not its value
_KEY = re.compile(r"[A-Za-z_][\w-]*")
_BLOCK = re.compile(
    r"[\s\[\"'-]*(?:(?:export|default|const|let|var|class|def|async|function|func|fn|pub|public|private|static"
    r"|final|type|struct|impl|return|if|for|with|else|try)\b\s*)*([A-Za-z_][\w.-]*)?"
)


def pin(path: str, code: Code, symbol: str, values: Iterable[Value]) -> list[Anchor]:
    """An anchor for each of the values that the file gives the symbol."""
    assignments = code.assignments(symbol)
    found = []
    for value in values:
        if value.is_threshold:
            continue
        for start, expression in assignments:
            written = "" if _passes_a_variable(code, start, expression) else _as_written(expression, value)
            name = _unambiguous_name(code, symbol, start) if written else ""
            if name and not code.verdict(name, written):
                found.append(Anchor(path, name, written))
                break
    return found


def pin_closest_key(path: str, code: Code, value: Value, text: str) -> list[Anchor]:
    """An anchor for the key with that value that shares most words with the text, unless there is a tie."""
    words = key_roots(text) - key_roots(value.text)
    lines = (code.line_before(start)[-120:] for start in code.places(value.text, limit=20))
    keys = dict.fromkeys(key for line in lines for key in _KEY.findall(line) if key_roots(key) & words)
    shared = {a: len(key_roots(a.symbol) & words) for key in keys for a in pin(path, code, key, [value])}
    best = [anchor for anchor, count in shared.items() if count == max(shared.values())]
    return best if len(best) == 1 else []


def piece_giving(code: Code, symbol: str, value: str) -> str:
    """The shortest piece of one line that runs from the symbol to the value, or ""."""
    name = re.escape(symbol.rpartition(".")[2])
    between = re.compile(
        rf"(?<!\w){name}\b[^\n,;]{{1,{_MAX_WHOLE_CHARS}}}?(?<![\w.]){re.escape(value)}(?:\W|$)"
    )
    return min((found[0].strip() for found in between.finditer(code.text)), key=len, default="")


def _block_around(code: Code, start: int) -> str:
    """The name of the innermost block that has one."""
    blocks = map(_BLOCK.match, code.enclosing_lines(start))
    return next((block[1] for block in blocks if block and block[1]), "")


def _passes_a_variable(code: Code, start: int, expression: str) -> bool:
    """Whether it only passes a variable on, as in `send(to=user_id)`, which is no setting."""
    is_variable = expression.isidentifier() and expression.islower() and expression not in ("true", "false")
    return is_variable and code.language not in DATA and bool(code.line_before(start)) and "_" in expression


def _as_written(expression: str, value: Value) -> str:
    """The code's own spelling of the value, or "" if the expression is something else."""
    parts = literals(expression)
    if canonical(expression) == canonical(value.text):
        return expression.strip("\"'`") if len(parts) == 1 else value.text
    is_number = value.text.lstrip("-")[:1].isdigit()
    if "\n" in expression and not expression.startswith(("[", "(")) and "{" in expression:
        return ""  # a function or an object has many literals, and they belong to their own keys
    if is_arithmetic(expression) or (is_number and "(" in expression and _UNIT.search(expression.lower())):
        # The 30 in `30 * time.Second` means nothing without the rest.
        factors = [amount for part in parts if (amount := _amount(part)) is not None]
        states_it = bool(factors) and (factors[0] in value.amounts or math.prod(factors) in value.amounts)
        if len(expression) <= _MAX_WHOLE_CHARS and not re.search("['\"]", expression):
            return " ".join(expression.split()) if states_it else ""
    for part in literals(_OPTION.sub("", expression)):
        if is_number and is_release_of(part, value.text):
            return value.text
        is_listed = expression.startswith("[") and " for " not in expression
        is_literal = is_number or is_listed or re.search(f"['\"]{re.escape(part)}", expression)
        if (is_literal and canonical(part) == canonical(value.text)) or _amount(part) in value.amounts:
            return part
    return ""


def _amount(literal: str) -> float | None:
    suffixed = _WITH_SUFFIX.fullmatch(literal)
    try:
        return float(canonical(suffixed[1] if suffixed else literal.lstrip(":")))
    except ValueError:
        return None


def _unambiguous_name(code: Code, symbol: str, start: int) -> str:
    """The name, with its block in front if the file assigns the name twice, so that no namesake vouches for it."""
    is_ambiguous = len(code.assignments(symbol)) > 1 and "." not in symbol
    block = _block_around(code, start) if is_ambiguous else ""
    return f"{block}.{symbol}" if block else symbol
