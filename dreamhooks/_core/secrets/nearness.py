"""The general rule: a value that is no word, near a word for a secret, whatever the syntax between them.

The farther a value stands from that word, the more random it has to be.
"""

from collections.abc import Iterator
from functools import lru_cache

from dreamhooks._core.secrets.values import Span, compiled, is_literal, is_no_word, is_noise

_SIGNALS = (
    *("pass", "pw", "psk", "senha", "wort"),
    *("key", "token", "secret", "cred", "auth", "bearer", "sig=", "signature"),
)
_FOREIGN_PASSWORDS = ("contraseña", "пароль", "密码", "密碼", "パスワード", "비밀번호")
_FOREIGN_KEYS = ("密钥", "令牌", "トークン", "токен")
_PASSWORD = (
    r"[a-z]*pass(?:w(?:or)?d|wort|phrase|code)s?|(?:db|store|key|ssh|root|admin|user|smtp|require)pass|passe"
    r"|(?:db)?pwd?|psk|senha|kennwort"
)
_KEY = (
    r"[a-z]*(?:secrets?|token)|(?:api|app|access|secret|private|auth|account|master|licen[cs]e)?keys?"
    r"|tokens|cred(?:ential)?s?|[a-z]{0,8}auth|authori[sz]ation|bearer|sig|signature|pass"
)
# A name with one of these before its word for a secret, or after it, names something that anyone may see.
_OPEN_KINDS = {
    *("public", "publishable", "pub", "host", "page", "next", "continuation"),
    *("cache", "primary", "foreign", "partition", "sort", "idempotency"),
}
_OPEN_LABELS = {
    *("id", "ids", "uuid", "guid", "kid", "sid", "name", "user", "username", "type", "size", "version", "at"),
    *("path", "file", "dir", "url", "uri", "arn", "request", "session", "checkpoint", "trace", "branch"),
    *("commit", "rev", "revision", "ref", "sha", "hash", "digest", "checksum", "fingerprint", "integrity"),
}
# What may stand between a name and its value without parting them.
_LINKS = {
    *("is", "was", "to", "as", "now", "still", "be", "new", "set", "es", "est", "ist", "lautet"),
    *("value", "default", "body", "string", "plain", "text"),
}

_AFTER_CHARS = 160
_BEFORE_CHARS = 140
_MOST_WORDS_BETWEEN = 8
_MOST_ROWS = 50
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
_IN_VALUE = r"[\w!#$%&*+./?@^~-]"
# Only what holds a digit or a sign, mixes its cases or is very long can be a secret.
_VALUE = (
    rf"(?<!{_IN_VALUE})(?={_IN_VALUE}*?(?:[\d!#$%&*+@^]|[A-Za-z]{{16}}|[a-z][A-Z][a-z]?[A-Z]))"
    rf"{_IN_VALUE}{{6,}}+=*+"
)
_CELL_END = r"[ *\"]{0,40}+[|│,\t\r\n]"
_COMMENT = r"[^\n#]{0,20}?\s(?:\#|//|/\*|--\s|<!--|<-|\()"
_GENERATED = r"[\s\"'`=:](?=[!-~]*[a-z])(?=[!-~]*[A-Z])([!#-&(-\[\]-_a-{}~]{10,64}+)(?![^\s\"'`])"
_COMMIT = r"(?:.*@)?[0-9a-f]{40}"
_HASH = r"(?:(?:0x)?(?:[0-9a-f]{7,}|[0-9A-F]{7,})|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})"
# Long, with a digit between letters, and no name for a secret itself. By chance some can be read as words.
_UNBROKEN = r"(?!.*(?:Key|Token|Secret|Auth|Cred|Pass))(?=.*[A-Za-z]\d+[A-Za-z])[A-Za-z0-9]{16,}"
# What a person makes up when told to use a digit, a sign and a capital.
_CHOSEN = r"(?=.*\d)(?=.*\w[!#$%&*@^])(?=.*[A-Z])"
_NOT_A_VALUE = (
    r"^(?://|~/|\.\.?/|/[\w.-]{1,30}/[a-z.-]{2,}/|(?:[a-z-]+\.)+[a-z]{2,}/|\$[A-Z_]+$|sha\d+-|toolu_|msg_|req_|pk_)"
    r"|\.[a-z]{1,5}$|@v?\d+\.\d|\.\.[0-9a-f]{7}|^AAAA[BC]3Nza|^\d{4}-\d\d-\d\d|^[\d.]+[A-Za-z]{0,2}$(?<!\d{6}[a-f])"
)


def nearby_spans(text: str, lower: str) -> Iterator[Span]:
    names = sorted(_names(text, lower))
    if not names:
        return
    if "\\" in text:  # an escaped line break is one too
        text = text.replace("\\n", " \n").replace("\\t", " \t").replace("\\r", "  ")
    searched, first = 0, 0
    for index, (start, end, is_password) in enumerate(names):
        if is_password:
            yield from _generated_spans(text, end)
        if compiled(_CELL_END).match(text, end):
            yield from _column_spans(text, start, end)
        if index + 1 < len(names) and names[index + 1][0] - end < _AFTER_CHARS:
            continue
        # One search covers a whole cluster of names, so no character is read twice.
        begin, stop = max(searched, names[first][0] - _BEFORE_CHARS), end + _AFTER_CHARS
        searched = compiled(rf"{_IN_VALUE}*+=*+").match(text, stop).end() if stop < len(text) else stop  # type: ignore[union-attr]
        for match in compiled(_VALUE).finditer(text, begin, searched):
            while first < index and names[first + 1][1] <= match.start():
                first += 1
            if span := _secret_at(text, match.span(), names[max(0, first - 1) : first + 3]):
                yield span
        first = index + 1


def _names(text: str, lower: str) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each word for a secret, and whether it means a password."""
    for signal in _SIGNALS:
        at = lower.find(signal)
        while at >= 0:
            begin = max(0, at - 14)
            if name := _name_in(text[begin : at + 14], at - begin):
                yield begin + name[0], begin + name[1], name[2]
            at = lower.find(signal, at + len(signal))
    if not text.isascii():
        for word in (*_FOREIGN_PASSWORDS, *_FOREIGN_KEYS):
            if word in lower:
                yield from ((*m.span(), word in _FOREIGN_PASSWORDS) for m in compiled(word).finditer(lower))
    if "PAT" in text:
        yield from ((*match.span(), False) for match in compiled(r"PAT(?<![A-Z]PAT)\b").finditer(text))


@lru_cache(maxsize=4096)
def _name_in(text: str, at: int) -> tuple[int, int, bool] | None:
    """The word at that place, if it is one for a secret. In `dbPassword`, `Password` is a word."""
    earlier = None
    for match in compiled(rf"(?<=\\)[nrt](?=...)|{_WORD}").finditer(text):
        if match.end() > at:
            break
        earlier = match
    else:
        return None
    word = match[0].lower()
    if compiled(_PASSWORD).fullmatch(word):
        return *match.span(), True
    is_joined = earlier is not None and text[earlier.end() : match.start()] in ("", " ", "_", "-")
    if not compiled(_KEY).fullmatch(word) or (earlier and is_joined and earlier[0].lower() in _OPEN_KINDS):
        return None
    is_chosen = word.endswith("secret") or (word == "pass" and not text[: match.start()].endswith(" "))
    return *match.span(), is_chosen


def _secret_at(text: str, span: Span, names: list[tuple[int, int, bool]]) -> Span | None:
    start, end = span
    value = text[start:end].strip("*").rstrip(".?")
    start = text.index(value, start)
    end = start + len(value)
    is_random = is_noise(value)
    if not (is_random or compiled(_UNBROKEN).fullmatch(value) or compiled(_CHOSEN).match(value)):
        names = [name for name in names if name[2]]
    if not names or not _could_be_secret(value):
        return None
    label = compiled(_WORD).findall(text[max(0, start - 24) : start].rpartition("\n")[2])
    is_labelled = bool(label) and label[-1].lower() in _OPEN_LABELS
    for name_start, name_end, is_password in names:
        if name_end <= start:
            distance = _distance_after(text[name_end : min(start, name_end + _AFTER_CHARS + 1)])
        elif name_start >= end:
            distance = _distance_before(text[end : min(name_start, end + _BEFORE_CHARS)])
            if distance and compiled(_COMMIT).fullmatch(value):
                continue  # what follows a commit's hash is its subject
        else:  # the name is a part of it, as in `prod_key_…`
            distance = 1 if len(value) > 24 and is_noise(text[name_end:end]) else None
        if distance is None or (is_labelled and distance):
            continue
        if _is_enough(value, distance, is_random=is_random, is_password=is_password):
            return _whole(text, start, end)
    return None


def _could_be_secret(value: str) -> bool:
    if compiled(r"(?=.*[A-Z].*[A-Z].*\d)/[A-Za-z0-9+/]{39}").match(value) and value.count("/") < 5:
        return True  # base64 may start like a path
    return len(value) >= 6 and is_literal(value) and not compiled(_NOT_A_VALUE).search(value)


def _distance_after(between: str) -> int | None:
    """0 if the name announces the value, 1 if a few words part them, 2 if a line does too, and else None."""
    if len(between) > _AFTER_CHARS:
        return None
    lines = [line for line in between.lower().split("\n") if line.strip()]
    words = compiled(r"[a-z]+").findall(between.lower())
    rest_of_name = compiled(_WORD).findall(compiled(r"[\w-]*").match(between)[0])  # type: ignore[index]
    if rest_of_name and rest_of_name[-1].lower() in _OPEN_LABELS:
        return None
    if len(lines) > 4 or len(words) > _MOST_WORDS_BETWEEN:
        return None
    words = [word for word in words[len(rest_of_name) :] if len(word) > 1]
    if "\n" not in between:
        is_about = words[:1] in (["for"], ["of"], ["on"], ["to"]) and (
            words[-1] in _LINKS or between.rstrip(" `'\"*").endswith(":")
        )
        return 0 if is_about or _LINKS.issuperset(words) else 1
    opening, _, rest = between.partition("\n")
    is_announced = opening.rstrip(" \r\"'").removesuffix("**").endswith(tuple(":=|>-\\,("))
    if _LINKS.issuperset(words) and (words or is_announced):
        return 0
    return 1 if words[-1:] in (["value"], ["default"]) or not rest.strip(" \t\r\n-") else 2


def _distance_before(between: str) -> int | None:
    """The distance to a later name, for a value that is piped in or named afterwards."""
    if len(between) >= _BEFORE_CHARS or "\n" in between.replace("\\\n", "").strip(" \n,\"'"):
        return None
    words = compiled(r"[a-z]+").findall(between.lower())
    if compiled(r"[\"'\s\\]*+\|(?!\|)").match(between) or words[:1] in (["is"], ["as"]):
        return 0 if len(words) <= _MOST_WORDS_BETWEEN + 4 else None
    if compiled(_COMMENT).match(between) and len(words) <= _MOST_WORDS_BETWEEN:
        return 1
    return (1 if words[:1] in (["name"], ["key"]) else 2) if len(words) <= 4 else None


def _is_enough(value: str, distance: int, *, is_random: bool, is_password: bool) -> bool:
    if compiled(_HASH).fullmatch(value):  # commits and ids are everywhere
        if distance == 0:
            return len(value) >= 16 or (is_password and is_no_word(value))
        return distance == 1 and len(value) >= 20
    if is_random and len(value) >= (8 if is_password else 12, 10 if is_password else 14, 16)[distance]:
        return True
    if distance == 2:
        return False
    if compiled(_UNBROKEN).fullmatch(value) and (distance == 0 or value.islower()):  # no name in camel case
        return True
    if not is_no_word(value) or not compiled("[A-Za-z]").search(value):
        return False
    if distance == 0 and is_password:
        return "/" not in value or not value.islower()
    return bool(compiled(_CHOSEN).match(value))


def _whole(text: str, start: int, end: int) -> Span:
    """The value's span, with the brackets and stops that a generated password holds, but not with the next field."""
    before = compiled(r"[\"'`]([^\s\"'`=:]{1,60})$").search(text, max(0, start - 61), start)
    after = compiled(r"(?:(?:[(\[{;:,)\]}<>=?*]++)(?![\w ]{1,30}=|/)[\w!#$%&*+.?@^~-]++){0,20}+").match(
        text, end
    )
    field = compiled(r"&\w{1,30}=*$").search(text, start, end + 1)
    if field and field.start() >= start + 8 and "=" in field[0]:
        return start, field.start()
    return before.start(1) if before else start, after.end() if after else end


def _generated_spans(text: str, name_end: int) -> Iterator[Span]:
    """The spans of generated passwords.

    A generator's password may be so full of brackets and stops that no piece of it is long enough.
    """
    for match in compiled(_GENERATED).finditer(text, name_end, name_end + _AFTER_CHARS):
        value, signs = match[1], set(compiled(r"\W").findall(match[1]))
        words = compiled(r"[a-z]{4,}|[A-Z][a-z]{3,}|[A-Z]{5,}").findall(value)
        is_jumble = len(signs) >= 3 and signs & set("!@#%^&*+?") and 3 * sum(map(len, words)) < len(value)
        if is_jumble and _distance_after(text[name_end : match.start(1)]) == 0:
            yield match.span(1)


def _column_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """The cells below a table's heading that is a word for a secret."""
    line_start = text.rfind("\n", max(0, start - 200), start) + 1
    line_end = text.find("\n", end, end + 200)
    if line_end < 0 or start - line_start > 200:
        return
    heading = text[line_start:line_end]
    separator = max("|│\t,", key=heading.count)
    count, column = heading.count(separator), text.count(separator, line_start, start)
    if not count or compiled(r"[=:;{(]|\d{3}").search(heading):
        return
    is_password = "pass" in text[start:end].lower()
    at = line_end + 1
    for row in text[at : at + 200 * _MOST_ROWS].split("\n", _MOST_ROWS)[:_MOST_ROWS]:
        cells = row.split(separator)
        if len(cells) == count + 1:
            value = cells[column].strip(" \r`\"'*")
            if " " not in value and _could_be_secret(value):
                if _is_enough(value, 0, is_random=is_noise(value), is_password=is_password):
                    found = at + row.index(value, sum(map(len, cells[:column])) + column)
                    yield found, found + len(value)
            elif value.isalpha() and cells[column] == heading.split(separator)[column]:
                return  # the heading again, which starts a search of its own
        elif row.strip(" -+=─┼├┤"):
            return
        at += len(row) + 1
