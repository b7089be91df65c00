"""The two documents that describe a repository, and where they may be read and written."""

import os

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._paths import is_within

DOCUMENTS = ("ARCHITECTURE.md", "STRUCTURE.md")
MAX_DOCUMENT_BYTES = 100_000


def document_path(root: str, name: str) -> str:
    """Its real path. A clone's link must not turn another file, or one outside the checkout, into the document."""
    root = os.path.realpath(root)
    real = os.path.realpath(os.path.join(root, name))
    parts = real[len(root) :].lower().split(os.sep)
    if not is_within(real, root) or ".git" in parts or parts[-1] != name.lower():
        raise DreamhooksError(
            f"{name} is a link that leads outside the checkout or to a file of another name.",
            "Replace the link with a file.",
        )
    return real
