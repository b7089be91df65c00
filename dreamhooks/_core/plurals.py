"""Small helpers for messages."""


def counted(number: int, noun: str) -> str:
    """The number with its noun: "1 memory", "2 memories"."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"
