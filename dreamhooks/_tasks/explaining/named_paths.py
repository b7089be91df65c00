"""Finds the paths that a model's text names and the checkout lacks."""

import fnmatch
import re
from collections.abc import Iterator

from dreamhooks._freshness.checkout import is_relative
from dreamhooks._tasks.explaining.code_reader import CodeReader

_WORD = re.compile(r"[^\s`\"'()|,;!?│├└─]+")
_FILE = re.compile(
    r"[\w>*}\]]\.(?:py|pyi|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|cs|cpp|hpp|php|sh|sql|vue|svelte|astro|html|s?css"
    r"|mdx?|txt|rst|json|ya?ml|toml|ini|cfg|xml|lock|proto|graphql)$"
)
_PLACEHOLDER = re.compile(r"<[^>]*>|\{[^}]*\}|\*+|\.\.\.|…")
_PRODUCT = re.compile(r"[A-Z][A-Za-z0-9]*\.js")  # Node.js
_CALL = re.compile(r"[\w.]+\(")


def missing_paths(text: str, reader: CodeReader) -> list[str]:
    """The named paths that the checkout lacks.

    A path may be written from the root or from any folder, and may hold a placeholder such as <name>.
    """
    paths = {path for file in reader.files for path in _with_parents(file)}
    folders = {name for file in reader.files for name in file.split("/")[:-1]}
    named = dict.fromkeys(_named(text, folders))
    return [path for path in named if not _exists(path, paths, reader)]


def _named(text: str, folders: set[str]) -> Iterator[str]:
    quoted = " ".join(re.findall(r"(?s)```.*?```|`[^`\n]+`|\]\([^)\n]+\)", text))
    for word in _WORD.findall(_CALL.sub(" ", re.sub(r"\[[^\]\n]*\]\(|\*\*(?![/*])(?<!/\*\*)", " ", text))):
        word = re.sub(r"#.*|(?::[\w-]+)+$", "", word.rstrip(".:")).removeprefix("./")
        if not word or word[0] in "/~$@-" or re.search(r"[:=]|^[\w-]+\.(?:com|org|io|dev|net)/", word):
            continue  # a route, a package, an address or a place outside the repository
        is_file = _FILE.search(word) and not _PRODUCT.fullmatch(word)
        is_below_folder = "/" in word and word.partition("/")[0] in folders and word in quoted
        if is_file or word.endswith("/") or is_below_folder:
            yield word.rstrip("/")


def _exists(path: str, paths: set[str], reader: CodeReader) -> bool:
    if not is_relative(path):
        return False
    pattern = _PLACEHOLDER.sub("*", path.replace("[", "[[]").replace("**/", "*"))
    found = fnmatch.filter(paths, pattern) or fnmatch.filter(paths, f"*/{pattern}")
    return any(map(reader.has, found or [path]))


def _with_parents(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
