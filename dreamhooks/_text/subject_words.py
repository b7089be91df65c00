"""The words of a prompt or an error that say what it is about.

`terms.py` is for search, where no word is too plain to find. It needs `re`, which a hook cannot afford.
"""

# Words of grammar, and words that any request to a coding agent might hold.
_PLAIN = frozenset(
    """a about above after again all almost already also always am an and another any anyone anything are aren
    around as at away back be because been before being below between both but by can cannot could couldn d did
    didn do does doesn doing don done down during each either else enough even ever every everything few for
    from further had has hasn have having he her here him his how however i if in instead into is isn it its
    itself just least less let ll m many may maybe me might more most much must my neither never no nor not
    nothing now of off often ok okay on once one only onto or other our ours out over own per perhaps please
    quite rather re really s same several shall she should shouldn since so some somehow someone something
    sometimes still such t than thanks that the their them then there these they this those though three through
    to too two under until up upon us ve very via was wasn we well were what whatever when whenever where whether
    which while who whom whose why will with within without won would yes yet you your
    able actual add ahead appear apply ask bad begin behave behavior behaviour best better big break broke broken
    bug call came case cause change check clear code come complain complete continue correct create current day
    different easy end ensure error exact example exist expect explain fail failure figure file find fine first
    fix follow found full function get give go goes going gone good got great handle happen help idea implement
    include intend investigate issue keep kept kind know last later leave left like line little long look lot
    made make md mean need new next nice note notice obvious old part pass people place point possible previous
    problem proper put py ready real reason regression report repro reproduce resolve restore result right run
    said saw say see seem seen set show side simple small sort src start stop stuff suppose sure take team tell
    test thing think time today told try turn understand update use user want way week went work write wrong
    yesterday""".split()  # noqa: SIM905
)
# Spelled like names from the code, which they are not.
_BRANDS = frozenset(
    """bigquery clickhouse cloudflare cloudfront cloudwatch github gitlab javascript linkedin paypal powershell
    typescript webpack websocket websockets whatsapp wordpress youtube""".split()  # noqa: SIM905
)
_ENDINGS = ("ing", "ies", "ied", "ed", "es", "ly", "s")
_APART = {code: " " for code in range(128) if not chr(code).isalnum() and chr(code) != "_"}
_APART |= dict.fromkeys(map(ord, "’‘“”«»—–…→·。、，：；！？（）「」"), " ")


def telling_words(text: str) -> list[str]:
    """The words in order, with repeats, and "" for each plain word. An identifier's parts are joined by spaces."""
    words: list[str] = []
    for word in text.translate(_APART).split():
        if not word.isascii():
            words += _foreign_words(word)
        elif "_" in word.strip("_"):
            parts = word.lower().replace("_", " ").split()
            words.append("" if parts[0] == "test" and all(map(_is_plain, parts)) else " ".join(parts))
        elif not word[1:].islower() and (humps := _humps(word.strip("_"))):
            words.append(humps)
        else:
            word = word.strip("_").lower()
            words.append("" if len(word) < 2 or len(word) > 40 or _is_plain(word) else word)
    return words


def root(word: str) -> str:
    """What the forms of a word begin with: "retr" for "retry" and "retries".

    It and `_search/stems.py` are the only word reducers. That one agrees with the index, but needs SQLite and `re`,
    and its stems are not always the start of their word.
    """
    for ending in _ENDINGS if word.endswith(_ENDINGS) else ():
        if word.endswith(ending) and len(word) - len(ending) > 2:
            word = word[: -len(ending)]
            break
    if (
        len(word) > 3
        and word[-1] == word[-2]
        and word[-1].isalpha()
        and (len(word) > 4 or word[-1] not in "eflsz")
    ):
        return word[:-1]  # "committed", "classes"
    return word.rstrip("ey") if len(word) > 3 and len(word.rstrip("ey")) > 2 else word


def _humps(word: str) -> str:
    """The parts of `convertTotal` or `PriceCache`, and nothing for `iPhone` or `PostgreSQL`."""
    if not word.isalpha() or word.isupper() or len(word) > 60 or word.lower() in _BRANDS:
        return ""
    parts = "".join(f" {char}" if char.isupper() else char for char in word).lower().split()
    return " ".join(parts) if len(parts) > 1 and min(map(len, parts)) > 1 else ""


def _is_plain(word: str) -> bool:
    if word in _PLAIN or (word.isdigit() and len(word) < 3):
        return True
    if word.endswith(_ENDINGS):
        for ending in _ENDINGS:
            if word.endswith(ending) and len(stem := word[: -len(ending)]) > 1:
                forms = (stem, f"{stem}e", f"{stem}y", stem[:-1] if stem[-1] == stem[-2] else stem)
                if not _PLAIN.isdisjoint(forms):
                    return True
    return False


def _foreign_words(word: str) -> list[str]:
    """The words in a run that is not ASCII. Scripts without spaces give character pairs, as in the index."""
    spaced = "".join(
        f"\0{char}\0" if "\u3040" <= char <= "\ud7af" else char if char.isalnum() else " " for char in word
    )
    words: list[str] = []
    for run in spaced.replace("\0\0", "").replace("\0", " ").lower().split():
        if "\u3040" <= run[0] <= "\ud7af":
            words += [run[at : at + 2] for at in range(len(run) - 1)]
        elif len(run) > 1 and not _is_plain(run):
            words.append(run)
    return words
