"""Secrets that are known by their place: in a URL, a header, a command's options or a sentence."""

from collections.abc import Callable, Iterator

from dreamhooks._core.secrets.values import (
    VALUE,
    Span,
    compiled,
    is_credential,
    is_literal,
    is_no_word,
    is_random,
    value_span,
)

_ARGUMENTS = r"\b[^\n|;&]{0,200}?\s"
# The password reaches to the last @, since people leave its signs unescaped. A port and a path are no password.
_URL_PASSWORD = (
    r"://(?:(?:(?<=http://)|(?<=https://)|(?<=ws://))[^\s/:\[\"']{0,100}:(?!(?:\d{1,5}|\$\{?\w+\}?|\{\w+\})[/,?#\"'])"
    r"|(?<!http://)(?<!https://)(?<!ws://)[^\s/:\[\"']{0,100}:(?!\d{1,5}(?:[,\"']|/\w+\?)))"
    r"(?P<bare>(?:(?!://)[^\s\"'`]){1,200})@[\w\[$]"
)

# (signals, a pattern over lower-case text that ends in the value, the test that the value must pass)
_PLACES: tuple[tuple[tuple[str, ...], str, Callable[[str], bool]], ...] = (
    (("://",), _URL_PASSWORD, is_literal),
    (("://",), r"://(?P<bare>[\w-]{20,200})@", is_random),
    (("@tcp(",), r":(?P<bare>[^\s:\"']{1,100})@tcp\(", is_literal),
    (
        ("authorization",),
        r"authorization[\\\"'\]]{0,3} ?[:=,] ?[\\\"']{0,2}(?:[a-z-]{3,12} )?(?P<bare>[\w.~+/=:|-]{8,})",
        is_credential,
    ),
    (
        ("cookie",),
        r"cookie[\\\"']{0,2}[: ] ?[\\\"']{0,2}"
        r"(?P<bare>[\w.-]{1,60}=[^\s;\"'\\]*(?:; ?[\w.-]{1,60}=[^\s;\"'\\]*)*+)",
        lambda value: any(is_credential(pair.partition("=")[2]) for pair in value.split(";")),
    ),
    (("hooks.slack",), r"hooks\.slack\.com/[a-z]{1,12}/(?P<bare>[\w/]{20,})", is_literal),
    (
        ("/webhook",),
        r"(?:discord(?:app)?\.com/api|office\.com)/webhook\w{1,2}/(?P<bare>[\w/@-]{30,})",
        is_literal,
    ),
    ((":aa",), r"(?<!\d)(?P<bare>\d{8,10}:aa[\w-]{30,})", is_random),  # Telegram
    (("--",), rf"--(?:[a-z]{{1,12}}-)?(?:pass(?:word|wd|phrase)?|otp)[ =]{VALUE}", is_no_word),
    (("--pass",), rf"--pass(?:word|wd|phrase)(?:=| (?=[\"'])){VALUE}", is_literal),
    (("mysql", "mariadb"), rf"(?:mysql|mariadb)[a-z]{{0,5}}{_ARGUMENTS}-p{VALUE}", is_literal),
    (("sshpass",), rf"sshpass -p ?{VALUE}", is_literal),
    (
        (" login", "mongo"),
        rf"(?:(?:docker|podman|az|registry) login|mongo[a-z]{{0,7}}){_ARGUMENTS}-p {VALUE}",
        is_no_word,
    ),
    (("redis-cli",), rf"redis-cli{_ARGUMENTS}-a {VALUE}", is_literal),
    (
        ("curl",),
        rf"curl\b(?:(?!curl )[^\n|;]|(?<=\\)\n){{0,300}}?\s(?:-u ?|--user[ =])[\"']?[^\s:]{{0,100}}:{VALUE}",
        is_literal,
    ),
    (("identified by",), rf"identified by (?=[\"']){VALUE}", is_literal),
    (("password '",), rf"(?:with|encrypted|login) password (?='){VALUE}", is_literal),
    (
        ("password is ",),
        rf"password is (?=[\"']){VALUE}",
        lambda value: " " not in value and is_literal(value),
    ),
    (
        ("otp", "2fa", "one-time"),
        r"\b(?:t?otp|2fa|one-time)(?: code)?(?: is|:|=)? ?(?P<bare>\d{6,8})\b",
        is_literal,
    ),
)


def place_spans(text: str, lower: str) -> Iterator[Span]:
    for signals, pattern, is_secret in _PLACES:
        for signal in signals:
            if signal in lower:
                for match in compiled(pattern).finditer(lower):
                    start, end = value_span(match)
                    if is_secret(text[start:end]):
                        yield start, end
                break
