"""Secrets that are known by the name that they are assigned to."""

from collections.abc import Iterator

from dreamhooks._core.secrets.values import (
    CODE,
    VALUE,
    Span,
    compiled,
    is_credential,
    is_literal,
    is_no_word,
    is_random,
    value_span,
)

_PASSWORD_WORDS = ("password", "passwd", "passphrase", "pass", "pwd", "pw")
_KEY_KINDS = (
    "api",
    "secret",
    "access",
    "private",
    "auth",
    "account",
    "signing",
    "encryption",
    "master",
    "app",
)
_HARMLESS_WORDS = frozenset(
    ("id", "ids", "name", "path", "file", "dir", "url", "uri", "type", "arn", "public", "publishable", "page")
)
_NAME_SIGNALS = ("pass", "pw", "secret", "token", "key", "credential", "auth", "session")
_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"


def assignment_spans(text: str, lower: str) -> Iterator[Span]:
    operator = (
        r"[\w-]{0,30}+(?P<operator>[\\\"'\]]{0,3}[ \t]{0,30}+"
        r"(?:: ?&?(?:str|string|secretstr) ?=|:=|=>|\?=|=(?!=)|:(?!:))[ \t]{0,30}+|[\"']\s{1,30}+value: )"
    )
    for signal in _NAME_SIGNALS:
        if signal not in lower:
            continue
        position = 0
        while match := compiled(signal + operator).search(lower, position):
            position = match.end()
            before = text[max(0, match.start() - 60) : match.start("operator")]
            name = before[len(before.rstrip(_NAME_LETTERS)) :]
            role = _role(name)
            value = compiled(VALUE).match(text, position) if role else None
            if value is None:
                continue
            start, end = value_span(value)
            if value["bare"]:
                # In a query or a connection string, the next field is not part of the value.
                end = start + len(compiled(r"[&;,][\w ]{1,30}(?:=|$)").split(text[start:end], maxsplit=1)[0])
            if _is_assigned_secret(role, name, match["operator"], text, (start, end), bool(value["quote"])):
                yield start, end
            position = max(position, end - 60)


def _role(name: str) -> str:
    """What a name says of its value: "password", "secret", "maybe" or nothing."""
    words = [word.lower() for word in compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])").findall(name)]
    if not words or words[-1] in _HARMLESS_WORDS or "public" in words[-2:] or "page" in words[-2:]:
        return ""
    last, ending = words[-1], "".join(words[-2:])
    if last.endswith(_PASSWORD_WORDS[:3]) or (last in _PASSWORD_WORDS and name.isupper() and len(words) > 1):
        return "password"
    if last in _PASSWORD_WORDS or last.endswith(("secret", "token")):
        return "secret"
    if ending.endswith(tuple(kind + "key" for kind in _KEY_KINDS)):
        return "secret"
    hinted = {"secret", "token", "password", "credential", "credentials", "apikey"}.intersection(words)
    return (
        "maybe"
        if hinted or last in ("auth", "sessionid") or ("key" in words and name.isupper()) or name == "key"
        else ""
    )


def _is_assigned_secret(role: str, name: str, operator: str, text: str, span: Span, quoted: bool) -> bool:
    value = text[span[0] : span[1]]
    if not is_literal(value) or (not quoted and compiled(CODE).search(value) and not name.isupper()):
        return False
    if role == "maybe":
        is_uuid = compiled(r"[0-9a-f]{8}-[0-9a-f]{4}-").match(value)
        return len(value) >= 20 and not is_uuid and is_random(value)
    in_environment = name.isupper() and operator == "=" and "(" not in value and not value.isupper()
    if role == "secret":
        is_word = in_environment and len(value) >= 8 and not value.isdigit()
        return is_word or is_credential(value) or ("token" not in name.lower() and is_no_word(value))
    if quoted:
        return "password" not in value.lower() if " " in value and value.islower() else " " not in value
    ends_line = text[span[1] : span[1] + 1] in ("", "\n", "\r")
    is_setting = operator in ("=", ": ") and ends_line and value.isalpha() and value.islower()
    return in_environment or is_setting or is_no_word(value)
