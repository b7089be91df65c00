"""Take secrets out of text before it is stored, logged or sent.

A secret is known by its own shape (a vendor's prefix, a PEM block) or by its place (after `password=`). Every
pattern is compiled only once its cue has been seen, and can fail only after a bounded stretch of text.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

MARK = "[REDACTED]"

Span = tuple[int, int]

# prefix -> what follows it
_TOKENS = {
    "sk-": r"[\w-]{20,}",  # Anthropic, OpenAI, OpenRouter, DeepSeek
    "sk_": r"(?:live_|test_)?[A-Za-z0-9]{16,}",  # Stripe, Clerk, ElevenLabs
    "rk_": r"(?:live|test)_\w{16,}",
    "whsec_": r"[\w+/=]{20,}",
    "gh": r"[pousr]_[A-Za-z0-9]{20,}",
    "github_pat_": r"\w{22,}",
    "gl": r"(?:(?:pat|ptt|rt|dt|cbt|oas)-[\w-]{18,}(?:\.\w{2}\.\w{9})?|(?:sa|c)_[\w+/=]{30,})",
    "AKIA": r"[A-Z0-9]{16}\b",
    "ASIA": r"[A-Z2-7]{16}\b",
    "AIza": r"[\w-]{30,}",
    "ya29.": r"[\w.-]{20,}",
    "GOCSPX-": r"[\w-]{20,}",
    "xox": r"[a-z]-[\w-]{10,}",
    "xapp-": r"\d-[\w-]{10,}",
    "npm_": r"[A-Za-z0-9]{30,}",
    "pypi-": r"Ag[\w-]{30,}",
    "rubygems_": r"[a-f0-9]{40,}",
    "hf_": r"[A-Za-z0-9]{30,}",
    "gsk_": r"[A-Za-z0-9]{30,}",
    "xai-": r"[A-Za-z0-9]{30,}",
    "pplx-": r"[A-Za-z0-9]{30,}",
    "r8_": r"[A-Za-z0-9]{30,}",
    "SG.": r"[\w-]{16,32}\.[\w-]{16,}",
    "SK": r"[a-f0-9]{32}\b",  # Twilio
    "key-": r"[a-f0-9]{32}\b",  # Mailgun
    "shp": r"(?:at|ca|pa|ss)_[a-fA-F0-9]{32,}",
    "sq0": r"(?:atp|csp)-[\w-]{20,}",
    "_v1_": r"[a-f0-9]{64}",  # DigitalOcean
    "dckr_pat_": r"[\w-]{20,}",
    "dapi": r"[a-f0-9]{32,}",
    "lin_api_": r"\w{30,}",
    "ntn_": r"[A-Za-z0-9]{30,}",
    "secret_": r"[A-Za-z0-9]{43}\b",
    "sbp_": r"[a-f0-9]{40,}",
    "sb_secret_": r"[\w-]{20,}",
    "sntry": r"[su]_[\w+/=]{30,}",
    "hvs.": r"[\w-]{24,}",
    "dp.": r"(?:pt|st|sa)\.[\w.-]{30,}",
    "tskey-": r"[\w-]{20,}",
    "figd_": r"[\w-]{30,}",
    "PMAK-": r"[\w-]{30,}",
    "ATATT": r"[\w=-]{30,}",
    "AGE-SECRET-KEY-": r"[A-Z0-9]{40,}",
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*){1,3}",  # JWT
    "LS0tLS1CRUdJTi": r"[\w+/=]{60,}",  # a PEM block in base64, as in a kubeconfig
}

_BREAK = r"(?:\s|\\{1,4}[nr])"
_PEM = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----)[\s\S]){40,13000}+-----END [A-Z0-9 ]{0,45}-----"
    rf"|(?:{_BREAK}++(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}})*+"
    rf"(?:(?:{_BREAK}|[>#\"',]|\d{{1,6}}[→\t])*+[A-Za-z0-9+/=]{{16,}}+)++)"
)
_PEM_TAIL = r"(?<![A-Za-z0-9+/=])(?:[A-Za-z0-9+/=]{40,}+" + _BREAK + r"*+)++[A-Za-z0-9+/=]*+" + _BREAK + "*+"

_BARE = r"[^\s\"'`\\]{1,4096}+"
_VALUE = (
    rf"(?:\\{{0,3}}(?P<quote>[\"'`])(?P<quoted>(?:(?!\\{{0,3}}"
    rf"(?P=quote))[^\n]){{1,4096}}+)|(?P<bare>{_BARE}))"
)
_ARGUMENTS = r"\b[^\n|;&]{0,200}?\s"

_PLACEHOLDER = (
    r"^[$<{%\[(*~/@&!#-]\W*$|^(?:\$[{(]|\$[a-z_]+\d?$|[<{\[]|%[(s]|%\w+%|~?\.{0,2}/[\w.-]+/|\w+://)|\$\{|\{\{"
    r"|\[redacted|\.\.\.|…|\*\*\*|xxxx|^x+$|(?:^|[_ -])(?:your|my|some|test|fake|mock|sample)[_ -]|^your"
    r"|placeholder|example|dummy|change[_-]?(?:me|this)|replace[_-]?(?:me|with|this)|[_-]here$|redacted"
    r"|^(?:pass(?:word|wd)?|pwd?|secret|token|(?:api[_-]?)?key|none|null|nil|undefined|true|false|yes|no|"
    r"str(?:ing)?|bytes|text|any|int|number|bool(?:ean)?|required|optional|test|todo|value|empty|hidden)$"
)
_CODE = (
    r"^[&*!@]?[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*[(\[<]"
    r"|^[&*!@]?[A-Za-z_$][a-zA-Z_]*\d{0,2}(?:(?:\??\.|->|::)[A-Za-z_]+\d{0,3}[A-Za-z_]*)+!?$"
    r"|^\$?[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|^[a-z]+\d{0,2}(?:_[a-z]+\d{0,2})+$|^[(=>]"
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
_NAME_CUES = ("pass", "pw", "secret", "token", "key", "credential", "auth", "session")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _is_placeholder(value: str) -> bool:
    return bool(
        _compiled(_PLACEHOLDER).search(value.lower()) or _compiled(r"\$[A-Z][A-Z0-9_]*$").match(value)
    )


def _is_literal(value: str) -> bool:
    return len(value) >= 3 and not _is_placeholder(value)


def _is_random(value: str) -> bool:
    """Whether digits and cases alternate more often than they do in a name."""
    if len(value) < 8 or " " in value or _is_placeholder(value):
        return False
    runs = _compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(value)
    return len(runs) >= 4 and sum(map(len, runs)) / len(runs) < 3.6 and not value.replace(".", "").isdigit()


def _is_no_word(value: str) -> bool:
    """Whether a value could not be the next word of a sentence, or a name in code."""
    if not _is_literal(value) or len(value) < 5 or _compiled(_CODE).search(value):
        return False
    if _compiled(r"(?i)(?:sha|base|utf|argon|pbkdf|aes|md|u?int|oauth)-?\d+\w{0,2}$|\d+[-+]\w*$").match(
        value
    ):
        return False
    return bool(_compiled(r"\d|\w[!@#$%^&*+]").search(value.rstrip("*"))) or _is_random(value)


def _is_credential(value: str) -> bool:
    return _is_random(value) or (len(value) >= 12 and " " not in value and _is_no_word(value))


# (cues, a pattern over lower-case text that ends in the value, the test that the value must pass)
_PLACES: tuple[tuple[tuple[str, ...], str, Callable[[str], bool]], ...] = (
    (("://",), r"://[^\s/:@\"']{0,100}:(?P<bare>(?!\d{1,5}[/,\"'])[^\s/\"'`]{1,200})@[\w\[$]", _is_literal),
    (("://",), r"://(?P<bare>\w{20,200})@", _is_random),
    (("@tcp(",), r":(?P<bare>[^\s:\"']{1,100})@tcp\(", _is_literal),
    (("bearer ",), r"bearer +(?P<bare>[\w.~+/=|-]{8,})", _is_credential),
    (
        ("authorization",),
        r"authorization[\\\"'\]]{0,3} ?[:=,] ?[\\\"']{0,2}(?:[a-z-]{3,12} )?(?P<bare>[\w.~+/=:|-]{8,})",
        _is_credential,
    ),
    (
        ("cookie",),
        r"cookie[\\\"']{0,2}[: ] ?[\\\"']{0,2}"
        r"(?P<bare>[\w.-]{1,60}=[^\s;\"'\\]*(?:; ?[\w.-]{1,60}=[^\s;\"'\\]*)*+)",
        lambda value: any(_is_credential(pair.partition("=")[2]) for pair in value.split(";")),
    ),
    (("hooks.slack",), r"hooks\.slack\.com/[a-z]{1,12}/(?P<bare>[\w/]{20,})", _is_literal),
    (
        ("/webhook",),
        r"(?:discord(?:app)?\.com/api|office\.com)/webhook\w{1,2}/(?P<bare>[\w/@-]{30,})",
        _is_literal,
    ),
    ((":aa",), r"(?<!\d)(?P<bare>\d{8,10}:aa[\w-]{30,})", _is_random),  # Telegram
    (("sig=", "signature="), r"sig(?:nature)?=(?P<bare>[\w%+/=-]{20,})", _is_random),
    (("--",), rf"--(?:[a-z]{{1,12}}-)?(?:pass(?:word|wd|phrase)?|otp)[ =]{_VALUE}", _is_no_word),
    (("--pass",), rf"--pass(?:word|wd|phrase)(?:=| (?=[\"'])){_VALUE}", _is_literal),
    (("--",), rf"--(?:[a-z]{{1,12}}-){{0,2}}(?:token|secret|api-?key|access-key) {_VALUE}", _is_credential),
    (("mysql", "mariadb"), rf"(?:mysql|mariadb)[a-z]{{0,5}}{_ARGUMENTS}-p{_VALUE}", _is_literal),
    (("sshpass",), rf"sshpass -p ?{_VALUE}", _is_literal),
    (
        (" login", "mongo"),
        rf"(?:(?:docker|podman|az|registry) login|mongo[a-z]{{0,7}}){_ARGUMENTS}-p {_VALUE}",
        _is_no_word,
    ),
    (("redis-cli",), rf"redis-cli{_ARGUMENTS}-a {_VALUE}", _is_literal),
    (
        ("curl",),
        rf"curl\b(?:(?!curl )[^\n|;]|(?<=\\)\n){{0,300}}?\s(?:-u ?|--user[ =])[\"']?[^\s:]{{0,100}}:{_VALUE}",
        _is_literal,
    ),
    (("identified by",), rf"identified by (?=[\"']){_VALUE}", _is_literal),
    (("password '",), rf"(?:with|encrypted|login) password (?='){_VALUE}", _is_literal),
    (
        ("password>", "secret>", "key>", "token>"),
        r"<\w{0,20}(?:password|secret|apikey|token)>(?P<bare>[^<\s]{1,500})</",
        _is_no_word,
    ),
    (
        ("pass",),
        r"pass(?:word|phrase|code)(?: (?:for|of|to|on)(?: [\w.@-]{1,40}){1,4}?(?= is | was |:| to ))?"
        rf"(?: is| was| to| as)?(?: now| still)?:? +(?!(?:is|was|to|as|for|of|on)\b){_VALUE}",
        _is_no_word,
    ),
    (
        ("password is ",),
        rf"password is (?=[\"']){_VALUE}",
        lambda value: " " not in value and _is_literal(value),
    ),
    (
        ("token", "secret", " key"),
        r"(?:token|secret|(?:api|access|secret|license|my) key)(?: for"
        rf"(?: [\w.-]{{1,40}}){{1,3}}?(?= is))?(?: is| was)?:? +{_VALUE}",
        lambda value: len(value) >= 16 and _is_random(value) and "/" not in value[:8],
    ),
    (
        ("otp", "2fa", "one-time"),
        r"\b(?:t?otp|2fa|one-time)(?: code)?(?: is|:|=)? ?(?P<bare>\d{6,8})\b",
        _is_literal,
    ),
    (
        ("contrase", "senha", "mot de passe", "passwort"),
        rf"(?:contraseña|senha|mot de passe|passwort)(?: es| é| est| ist| lautet| ?:) +{_VALUE}",
        _is_no_word,
    ),
    (
        ("密码", "密碼", "密钥", "パスワード"),
        r"(?:密码|密碼|密钥|パスワード)[ 是为為は:：]{1,3}(?P<bare>[!-~]{5,200})",
        _is_no_word,
    ),
)


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED]`."""
    # Taking one secret out can put another within a pattern's reach.
    for _ in range(4):
        spans = sorted(secret_spans(text))
        if not spans:
            break
        pieces, position = [], 0
        for start, end in spans:
            if start >= position:
                pieces += [text[position:start], MARK]
            position = max(position, end)
        text = "".join(pieces) + text[position:]
    return text


def is_private(text: str) -> bool:
    """Whether the text holds a secret, the mark of one, someone's home folder or an e-mail address."""
    home = (
        r"(?:(?<![\w.~-])|(?<=/mnt/[a-z])|(?<=/var))(?:/home/"
        r"|/Users/|/root/|[A-Za-z]:[\\/]{1,2}[Uu]sers[\\/]{1,2})"
        r"(?!(?:user(?:name)?|you|runner|node|app|ubuntu|vscode"
        r"|linuxbrew|Shared|Public)(?![\w.-]))[^\s$<{%*/\\`]"
        r"|/-(?:Users|home)-\w"
    )
    address = (
        r"(?<=[\w+-])(?<!\bgit)@(?!example\.|\dx\.)(?:[A-Za-z0-9-]{1,63}\.){1,5}[A-Za-z]{2,24}\b(?![.-]?\w)"
    )
    return (
        MARK in text
        or bool(_compiled(home).search(text))
        or ("@" in text and bool(_compiled(address).search(text)))
        or next(secret_spans(text), None) is not None
    )


def secret_spans(text: str) -> Iterator[Span]:
    yield from _tokens(text)
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)
    # U+0130 is the one letter whose lower case is longer, which would shift every position.
    lower = text.replace("\u0130", "i").lower()
    for cues, pattern, is_secret in _PLACES:
        for cue in cues:
            if cue in lower:
                for match in _compiled(pattern).finditer(lower):
                    start, end = _value_span(match)
                    if is_secret(text[start:end]):
                        yield start, end
                break
    if "=" in text or ":" in text:
        yield from _assignments(text, lower)


def _tokens(text: str) -> Iterator[Span]:
    for prefix, rest in _TOKENS.items():
        if prefix not in text:
            continue
        # The prefix comes before the look-behind because `re` scans fastest for a literal.
        literal = re.escape(prefix)
        inside = r"[\w-]" if prefix == "eyJ" else "[A-Za-z0-9]"
        edge = (
            rf"(?:(?<!{inside}{literal})|(?<=\\[nrt]{literal})|"
            rf"(?<=%[23][0-9A-D]{literal})|(?<=do[opr]{literal}))"
        )
        for match in _compiled(literal + edge + rest).finditer(text):
            body = match[0][len(prefix) :]
            is_words = _compiled(r"(?:[a-z]{1,15}\d{0,4}[-_]|\d{1,4}[-_])*+[a-z]{0,15}\d{0,4}").fullmatch(
                body
            )
            if not is_words and len(set(body[-16:].lower())) > 1 and not body.endswith("EXAMPLE"):
                yield match.span()


def _private_keys(text: str) -> Iterator[Span]:
    for match in _compiled(_PEM).finditer(text):
        yield match.span()
    # A block whose first line was cut off.
    position = 0
    for footer in _compiled(r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----").finditer(text):
        for body in _compiled(_PEM_TAIL).finditer(text, position, footer.start()):
            if body.end() == footer.start():
                yield body.start(), footer.end()
        position = footer.end()


def _value_span(match: re.Match[str]) -> Span:
    if match["bare"] is None:
        return match.span("quoted")
    return match.start("bare"), match.start("bare") + len(match["bare"].rstrip(".,;:)]}。，"))


def _assignments(text: str, lower: str) -> Iterator[Span]:
    operator = (
        r"[\w-]{0,30}+(?P<operator>[\\\"'\]]{0,3}[ \t]{0,30}+"
        r"(?:: ?&?(?:str|string|secretstr) ?=|:=|=>|\?=|=(?!=)|:(?!:))[ \t]{0,30}+|[\"']\s{1,30}+value: )"
    )
    for cue in _NAME_CUES:
        if cue not in lower:
            continue
        position = 0
        while match := _compiled(cue + operator).search(lower, position):
            position = match.end()
            before = text[max(0, match.start() - 60) : match.start("operator")]
            name = before[len(before.rstrip(_NAME_LETTERS)) :]
            role = _role(name)
            value = _compiled(_VALUE).match(text, position) if role else None
            if value is None:
                continue
            start, end = _value_span(value)
            if value["bare"]:
                # In a query or a connection string, the next field is not part of the value.
                end = start + len(_compiled(r"[&;,][\w ]{1,30}(?:=|$)").split(text[start:end], maxsplit=1)[0])
            if _is_assigned_secret(role, name, match["operator"], text, (start, end), bool(value["quote"])):
                yield start, end
            position = max(position, end - 60)


_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"


def _role(name: str) -> str:
    """What a name says of its value: "password", "secret", "maybe" or nothing."""
    words = [word.lower() for word in _compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])").findall(name)]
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
    if not _is_literal(value) or (not quoted and _compiled(_CODE).search(value) and not name.isupper()):
        return False
    if role == "maybe":
        is_uuid = _compiled(r"[0-9a-f]{8}-[0-9a-f]{4}-").match(value)
        return len(value) >= 20 and not is_uuid and _is_random(value)
    in_environment = name.isupper() and operator == "=" and "(" not in value and not value.isupper()
    if role == "secret":
        is_word = in_environment and len(value) >= 8 and not value.isdigit()
        return is_word or _is_credential(value) or ("token" not in name.lower() and _is_no_word(value))
    if quoted:
        return "password" not in value.lower() if " " in value and value.islower() else " " not in value
    ends_line = text[span[1] : span[1] + 1] in ("", "\n", "\r")
    is_setting = operator in ("=", ": ") and ends_line and value.isalpha() and value.islower()
    return in_environment or is_setting or _is_no_word(value)
