"""Secrets that are known by their place: in a URL, a header, a command's options or a sentence."""

from collections.abc import Callable, Iterator

from dreamhooks.core.secrets._values import (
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


# (cues, a pattern over lower-case text that ends in the value, the test that the value must pass)
_PLACES: tuple[tuple[tuple[str, ...], str, Callable[[str], bool]], ...] = (
    (("://",), r"://[^\s/:@\"']{0,100}:(?P<bare>(?!\d{1,5}[/,\"'])[^\s/\"'`]{1,200})@[\w\[$]", is_literal),
    (("://",), r"://(?P<bare>\w{20,200})@", is_random),
    (("@tcp(",), r":(?P<bare>[^\s:\"']{1,100})@tcp\(", is_literal),
    (("bearer ",), r"bearer +(?P<bare>[\w.~+/=|-]{8,})", is_credential),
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
    (("sig=", "signature="), r"sig(?:nature)?=(?P<bare>[\w%+/=-]{20,})", is_random),
    (("--",), rf"--(?:[a-z]{{1,12}}-)?(?:pass(?:word|wd|phrase)?|otp)[ =]{VALUE}", is_no_word),
    (("--pass",), rf"--pass(?:word|wd|phrase)(?:=| (?=[\"'])){VALUE}", is_literal),
    (("--",), rf"--(?:[a-z]{{1,12}}-){{0,2}}(?:token|secret|api-?key|access-key) {VALUE}", is_credential),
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
        ("password>", "secret>", "key>", "token>"),
        r"<\w{0,20}(?:password|secret|apikey|token)>(?P<bare>[^<\s]{1,500})</",
        is_no_word,
    ),
    (
        ("pass",),
        r"pass(?:word|phrase|code)(?: (?:for|of|to|on)(?: [\w.@-]{1,40}){1,4}?(?= is | was |:| to ))?"
        rf"(?: is| was| to| as)?(?: now| still)?:? +(?!(?:is|was|to|as|for|of|on)\b){VALUE}",
        is_no_word,
    ),
    (
        ("password is ",),
        rf"password is (?=[\"']){VALUE}",
        lambda value: " " not in value and is_literal(value),
    ),
    (
        ("token", "secret", " key"),
        r"(?:token|secret|(?:api|access|secret|license|my) key)(?: for"
        rf"(?: [\w.-]{{1,40}}){{1,3}}?(?= is))?(?: is| was)?:? +{VALUE}",
        lambda value: len(value) >= 16 and is_random(value) and "/" not in value[:8],
    ),
    (
        ("otp", "2fa", "one-time"),
        r"\b(?:t?otp|2fa|one-time)(?: code)?(?: is|:|=)? ?(?P<bare>\d{6,8})\b",
        is_literal,
    ),
    (
        ("contrase", "senha", "mot de passe", "passwort"),
        rf"(?:contraseña|senha|mot de passe|passwort)(?: es| é| est| ist| lautet| ?:) +{VALUE}",
        is_no_word,
    ),
    (
        ("密码", "密碼", "密钥", "パスワード"),
        r"(?:密码|密碼|密钥|パスワード)[ 是为為は:：]{1,3}(?P<bare>[!-~]{5,200})",
        is_no_word,
    ),
)


def place_spans(text: str, lower: str) -> Iterator[Span]:
    for cues, pattern, is_secret in _PLACES:
        for cue in cues:
            if cue in lower:
                for match in compiled(pattern).finditer(lower):
                    start, end = value_span(match)
                    if is_secret(text[start:end]):
                        yield start, end
                break
