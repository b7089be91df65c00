"""Searches every file, and every file's name, for words that should be in none."""


def files_holding(words, *folders):
    """Pairs of a file and a word. Case is ignored, since indexes fold it."""
    contents = {
        path: (path.name.encode() + path.read_bytes()).lower()
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file()
    }
    return [
        (path, word) for path, data in contents.items() for word in words if word.lower().encode() in data
    ]
