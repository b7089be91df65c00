"""What stays the same when an error comes back. Light enough for the hooks."""

_ZEROS = str.maketrans("123456789", "000000000")


def error_shape(text: str) -> str:
    """An error without what differs from one time to the next: colours, folders, line numbers and times."""
    plain, *coloured = text.split("\x1b[")
    text = plain + "".join(piece.lstrip("0123456789;")[1:] for piece in coloured)
    words = []
    for word in text.lower().split():
        word = word.rpartition("/")[2] or word
        is_code = word.rstrip(":,.)]").isalnum() and word[0].isalpha()  # such as E501 or python3
        if not (is_code or (len(word) == 3 and word.isdigit())):
            word = word.translate(_ZEROS)
            word = "0".join(filter(None, word.split("0"))) if "0" in word else word
        words.append(word)
    return " ".join(filter(None, words))
