"""Finds the code that a text may be about, and reads it in a form that a model may see."""

import math
import re
from collections import Counter
from functools import cached_property

from dreamhooks._core.project import Project
from dreamhooks._core.secrets.private import private_spans
from dreamhooks._core.secrets.redact import MARK, secret_spans
from dreamhooks._freshness.anchors.tree import Tree
from dreamhooks._freshness.checkout import read_source
from dreamhooks._freshness.syntax import is_test
from dreamhooks._text.subject_words import root
from dreamhooks._text.terms import key_terms

_MOST_STEMS = 24
_LEAST_STEM_CHARS = 4  # fewer are inside too many other words
_SECRET_FILE = re.compile(
    r"(?:^|/)(?:\.env(?:rc|[._-][^/]*)?|\.(?:npmrc|pypirc|netrc|pgpass|htpasswd|git-credentials|dev\.vars)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)[^/]*|kubeconfig"
    r"|[^/]*\.(?:env|pem|key|p12|pfx|jks|keystore|tfvars|tfstate)"
    r"|[^/]*(?:secret|credential|service[_-]?account)[^/]*\.(?:json|ya?ml|toml|ini|cfg|conf|txt|properties|xml)"
    r"|\.?(?:secrets?|credentials))$|(?:^|/)\.(?:ssh|aws|gnupg|secrets)/",
    re.IGNORECASE,
)


def holds_secrets(path: str) -> bool:
    """Whether such a file is kept for secrets. Redaction cannot know them all, so none of it is sent."""
    return bool(_SECRET_FILE.search(path))


def redacted_lines(text: str) -> list[str]:
    """The text's lines, each still at its number. It is redacted as a whole, because a key spans lines."""
    pieces, position = [], 0
    for start, end in sorted([*secret_spans(text), *private_spans(text, closed_only=True)]):
        if end > position:
            pieces += [text[position:start], MARK, "\n" * text.count("\n", max(start, position), end)]
            position = end
    return "".join([*pieces, text[position:]]).removesuffix("\n").split("\n")


def stems_of(text: str) -> list[str]:
    """The starts of its words, to look for in code."""
    terms = (term for term in key_terms(text) if len(term) > 2 or term.isdigit())
    return list(dict.fromkeys(t[: max(_LEAST_STEM_CHARS, len(root(t)))] for t in terms))[:_MOST_STEMS]


def lines_about(lines: list[str], text: str) -> list[int]:
    """The indexes of the lines that share its words, those with the rarest first."""
    lower = [line[:300].lower() for line in lines]
    scores: dict[int, float] = {}
    for stem in stems_of(text):
        hits = [index for index, line in enumerate(lower) if stem in line]
        for index in hits:
            scores[index] = scores.get(index, 0) + math.log(1 + len(lines) / len(hits))
    return sorted(scores, key=lambda index: (-round(scores[index], 6), index))


class CodeSearch(Tree):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._holders: dict[str, list[str]] = {}

    def may_show(self, path: str) -> bool:
        """Whether a model may see the file. A link to a file of secrets is one too."""
        return not holds_secrets(path) and not holds_secrets(self._below_root(f"{self._project.root}/{path}"))

    def lines(self, path: str) -> list[str] | None:
        """The file's redacted lines, or None if it is missing, binary, huge, outside the checkout or kept for
        secrets.
        """
        text = read_source(self._project.root, path) if self.may_show(path) else None
        return None if text is None else redacted_lines(text)

    def names_in(self, folder: str) -> list[str]:
        inside = (path.removeprefix(f"{folder}/") for path in self._files if path.startswith(f"{folder}/"))
        return sorted({"".join(path.partition("/")[:2]) for path in inside})

    def files_about(self, text: str, most: int) -> list[str]:
        """The files that share the most rare words with the text. A word in a file's name counts most."""
        scores: dict[str, float] = {}
        shared = Counter[str]()
        for stem in stems_of(text):
            if stem not in self._holders:
                self._holders[stem] = [path for path, content in self._lowered.items() if stem in content]
            for path in self._holders[stem]:
                rarity = math.log(1 + len(self._lowered) / len(self._holders[stem]))
                scores[path] = scores.get(path, 0) + rarity * (3 if stem in path.lower() else 1)
                shared[path] += 1

        def rank(path: str) -> tuple[float, str]:
            bulk = math.log(2_000 + len(self._lowered[path])) ** 2 * (2 if is_test(path) else 1)
            return -round(scores[path] / bulk, 9), path

        return sorted((path for path in scores if shared[path] > 1), key=rank)[:most]

    @cached_property
    def _lowered(self) -> dict[str, str]:
        texts = self._texts.items()
        return {path: f"{path}\n{text}".lower() for path, text in texts if text and self.may_show(path)}
