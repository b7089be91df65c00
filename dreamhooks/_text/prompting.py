"""Keeps other people's text inside the tags that we put around it. Light enough for the hooks."""

_TAGS = ("dreamhooks", "system-reminder", "user-profile")


def fence(tag: str, text: str, **attributes: object) -> str:
    """The text in a tag that it cannot close."""
    import re

    inside = re.sub(rf"<(?=\s*/\s*{re.escape(tag)})", "‹", text, flags=re.IGNORECASE)
    labels = "".join(f' {name}="{_attribute(value)}"' for name, value in attributes.items() if value != "")
    return f"<{tag}{labels}>\n{inside}\n</{tag}>"


def one_line(text: str) -> str:
    """The text as a line that can neither start another entry nor pass for our tags or the client's."""
    first, *rest = " ".join(text.split()).split("<")
    return first + "".join(
        ("‹" if piece.lstrip(" /")[:20].lower().startswith(_TAGS) else "<") + piece for piece in rest
    )


def abridged(text: str, limit: int) -> str:
    """The start and the end: a text opens with its subject and closes with its outcome."""
    if len(text) <= limit:
        return text
    half = max(1, (limit - 5) // 2)
    head, tail = text[:half], text[-half:]
    return f"{head.rpartition(' ')[0] or head} […] {tail.partition(' ')[2] or tail}"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def shorten_by_word(text: str, limit: int) -> str:
    """The text, cut between words so that no name is left half. Scripts without spaces are cut anywhere else."""
    if len(text) <= limit:
        return text
    end = limit - 1
    while end and all(character.isascii() and character != " " for character in text[end - 1 : end + 1]):
        end -= 1
    return text[: end or limit - 1].rstrip(" ,;:.") + "…"


def quoted(text: str) -> str:
    """The start of a stored text, in quotes, for a line on the user's screen."""
    words = "".join(filter(str.isprintable, " ".join(text.split())))
    return f'"{shorten_by_word(words, 120).removesuffix(".")}"'


def _attribute(value: object) -> str:
    return " ".join(str(value).split()).replace('"', "'").replace("<", "‹").replace(">", "›")
