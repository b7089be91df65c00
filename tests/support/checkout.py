"""Fills a checkout with files."""

from tests.support.sandbox import git


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(root, files=None):
    write(root, files or {})
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message=Change")
