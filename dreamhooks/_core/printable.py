"""Stored text never reaches a terminal or a page with its control characters."""

import re

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    return CONTROL.sub("\ufffd", text)
