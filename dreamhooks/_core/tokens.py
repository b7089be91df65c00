"""Token counts without a tokenizer."""


def estimate_tokens(text: str) -> int:
    """A count that is on the high side for prose and about right for code and CJK, so that a budget errs towards
    stopping.
    """
    return (len(text.encode("utf-8", "replace")) + 2) // 3
