"""Keeps other people's text inside the tags that we put around it."""

import re


def fence(tag: str, text: str, **attributes: object) -> str:
    """Wrap text in a tag that the text cannot close."""
    inside = re.sub(rf"<(?=\s*/\s*{re.escape(tag)})", "‹", text, flags=re.IGNORECASE)
    labels = "".join(f' {name}="{_attribute(value)}"' for name, value in attributes.items() if value != "")
    return f"<{tag}{labels}>\n{inside}\n</{tag}>"


def one_line(text: str) -> str:
    """Text for a list that a model reads: it cannot start another entry or pass for our tags or the client's."""
    return re.sub(
        r"<(?=[ /]*(dreamhooks|system-reminder|user-profile))", "‹", " ".join(text.split()), flags=re.I
    )


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def _attribute(value: object) -> str:
    return " ".join(str(value).split()).replace('"', "'").replace("<", "‹").replace(">", "›")
