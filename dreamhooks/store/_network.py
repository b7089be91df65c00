"""Tells a network drive from a local disk."""

import os
import re

from dreamhooks.core._files import read_small
from dreamhooks.core._paths import is_within

MOUNTS = "/proc/self/mounts"

_NETWORK_TYPES = re.compile(
    r"nfs\d?|cifs|smb\d?|smbfs|afs|9p|vboxsf|lustre|gpfs|ceph|fuse\.(?:sshfs|glusterfs)"
)


def is_on_network(path: str) -> bool:
    """True for a Windows share, and for Linux's network file systems. macOS does not say so cheaply."""
    path = os.path.realpath(path)  # on Windows this also turns a mapped drive into its share
    kind, longest = "", -1
    for line in read_small(MOUNTS, 4_000_000).splitlines():
        _, folder, found, *_ = *line.split(" "), "", ""
        folder = folder.replace("\\040", " ")
        if len(folder) >= longest and is_within(path, folder):
            kind, longest = found, len(folder)
    return path.startswith("\\\\") or bool(_NETWORK_TYPES.fullmatch(kind))
