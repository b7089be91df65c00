"""The expression that code gives a name, and whether it is a given value."""

from dreamhooks._freshness.syntax import DATA, string_end

_MAX_EXPRESSION_CHARS = 4_000
_QUOTES = "\"'`"
_LAYOUT = str.maketrans("", "", _QUOTES + " \t\n\\")
_PUNCTUATION = str.maketrans(dict.fromkeys("()[]{},;=:|?!", " "))
_SPACED_DEFINITIONS = ("#define", "ENV", "ARG", "set", "require")
_SPACED_LANGUAGES = ("mod", "conf", "dockerfile", "tool-versions", "gradle")
_NUMBER_TYPES = frozenset(
    "l u ul ll ull f n u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64".split()  # noqa: SIM905
)
_ENVIRONMENT_READERS = ("getenv(", "environ[", "environ.", ".env.", ".env[", "env::var")
_DEFAULT_READERS = ("env", "get", "define", "fetch", "default", "flag", "var(")


def assigned_expression(code: str, start: int, end: int, language: str) -> str | None:
    """What follows the name at `code[start:end]` as its value, or None where the name is only used."""
    before = code[max(code.rfind("\n", 0, start) + 1, start - 200) : start]
    rest = code[end : end + _MAX_EXPRESSION_CHARS]
    if before.endswith("<") and rest.startswith(">"):
        return rest[1:].partition("<")[0].strip()
    is_quoted = bool(before) and before[-1] in _QUOTES and rest.startswith(before[-1])
    after = (rest[1:].removeprefix("]") if is_quoted else rest).lstrip(" \t")
    if is_quoted and after.startswith(",") and code.startswith("--", start):
        _, has_default, default = _expression(f"({after}", language).partition("default=")
        return _expression(default, language) if has_default else None
    if before.lstrip().startswith(("image: ", "FROM ")) and after[:1] == ":" and after[1:2].isdigit():
        return "~" + _expression(after[1:], language).strip(_QUOTES)  # a tag is a version: 16.3 is still 16
    if is_quoted and after.startswith(","):
        reads_default = "(" in before and any(word in before.lower() for word in _DEFAULT_READERS)
        return _expression(after[1:], language) if reads_default else None
    if language in ("requirements", "toml") and after.startswith(("==", ">=", "~=")):
        return _expression(after, language).partition('"')[0]
    if after.startswith(":") and not is_quoted and _is_mid_statement(before, language):
        return None
    value = _after_operator(after, language)
    if value is None and rest.startswith((" ", "\t")):
        opening = before.strip()
        if opening in _SPACED_DEFINITIONS or (not opening and language in _SPACED_LANGUAGES):
            value = after
    return None if value is None else _expression(value, language)


def is_value(expression: str, value: str) -> bool:
    """Whether the expression is that value or, short of arithmetic, has it among its literals."""
    wanted = canonical(value)
    if canonical(expression) == wanted:
        return True
    return not is_arithmetic(expression) and any(
        canonical(literal) == wanted or is_release_of(literal, value) for literal in literals(expression)
    )


def is_left_to_environment(expression: str) -> bool:
    """Whether it reads a variable and shows no default, so that the code cannot contradict any value."""
    code = _split_strings(expression)[1].lower()
    if not any(reader in code for reader in _ENVIRONMENT_READERS):
        return False
    is_switch = "==" in code or "!=" in code or " in " in code
    return is_switch or not any(fallback in code for fallback in (",", "??", "||", " or ", "unwrap_or"))


def is_release_of(literal: str, version: str) -> bool:
    """Whether a requirement such as ^18.2.0 is still "18". A plain 18.2 is a number, and is not."""
    release = literal.lstrip("^~>=v")
    is_version = release != literal or release.count(".") > 1
    return is_version and version[:1].isdigit() and f"{release}.".startswith((f"{version}.", f"{version}-"))


def is_arithmetic(expression: str) -> bool:
    outside = _split_strings(expression)[1]
    return any(sign in outside for sign in ("*", "<<", " + ", " - ", " / ")) and "{" not in outside


def literals(expression: str) -> list[str]:
    """The contents of its strings, then its other words."""
    strings, outside = _split_strings(expression)
    return strings + outside.replace(":-", " ").translate(_PUNCTUATION).split()


def canonical(value: str) -> str:
    """A spelling that is equal for values that a formatter could turn into each other."""
    text = value.translate(_LAYOUT).replace(",]", "]").replace(",)", ")").replace(",}", "}")
    while text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    if text.lower() in ("true", "false"):
        return text.lower()
    if text.lstrip("-.")[:1].isdigit():
        try:
            return _number(text)
        except (ValueError, OverflowError):
            pass
    factors = text.split("*")
    is_product = all(factor.replace(".", "").replace("_", "").isalnum() for factor in factors)
    return "*".join(sorted(factors)) if is_product else text


def _number(text: str) -> str:
    """One spelling of a number: 300, 300.0, 300L and 5*60 are one number."""
    try:
        product = 1
        for factor in text.split("*"):
            product *= int(factor, 0)
        return str(product)
    except ValueError:
        suffix = text.lstrip("-.0123456789_")
        digits = text.removesuffix(suffix).rstrip("_") if suffix.lower() in _NUMBER_TYPES else text
        return str(float(digits)).removesuffix(".0")


def _is_mid_statement(before: str, language: str) -> bool:
    """Whether the colon after a name belongs to something else, as in "test:unit" or `if n > LIMIT:`."""
    is_condition = before.lstrip().startswith(("if ", "elif ", "while ", "for ", "case "))
    return before.endswith(tuple(_QUOTES)) or (is_condition and language == "py")


def _after_operator(after: str, language: str) -> str | None:
    if after.startswith(("==", "::")):
        return None
    for operator in (":=", "?=", "=>", "="):
        if after.startswith(operator):
            return after[len(operator) :]
    declared_type, equals, _ = after.partition("\n")[0].partition(" =")
    if equals and language not in DATA and _is_type(declared_type, language):
        return after[len(declared_type) + 2 :]
    return after[1:] if after.startswith(":") else None


def _is_type(text: str, language: str) -> bool:
    """Whether this stands between a name and its `=`, as in `limit: int = 3` or Go's `limit int = 3`."""
    if not text.startswith(":") and (language != "go" or " " in text.strip()):
        return False
    depth = 0
    for char in text:
        depth += (char in "[<(") - (char in "]>)")
        if depth < 0 or char in "={" or (char == "," and not depth):
            return False
    return not depth


def _expression(text: str, language: str) -> str:
    """The text up to the end of the statement, or of the item in a list."""
    if language in ("yaml", "yml") and not text.partition("\n")[0].strip():
        lines = text.split("\n")[1:]
        length = next((n for n, line in enumerate(lines) if not line.lstrip().startswith("- ")), len(lines))
        return ",".join(line.lstrip()[2:] for line in lines[:length])
    text = text.lstrip(" \t" if language in DATA and "json" not in language else " \t\n\\")
    at = depth = 0
    while at < len(text):
        char = text[at]
        depth += (char in "([{") - (char in ")]}")
        if depth < 0 or (not depth and char in ",;\n"):
            break
        at = max(at + 1, string_end(text, at)) if char in _QUOTES else at + 1
    return text[:at].strip()


def _split_strings(expression: str) -> tuple[list[str], str]:
    strings, outside = [], []
    at = 0
    while at < len(expression):
        end = string_end(expression, at) if expression[at] in _QUOTES else -1
        if end > 0:
            strings.append(expression[at + 1 : end - 1])
        outside.append(" " if end > 0 else expression[at])
        at = max(at + 1, end)
    return strings, "".join(outside)
