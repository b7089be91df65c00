"""A file that changes with the profile, unlike the user store, which changes with every receipt."""

import os

from dreamhooks._core.files import replace_file
from dreamhooks._core.paths import data_dir


def stamp_path() -> str:
    return os.path.join(data_dir(), "profile.stamp")


def renew_stamp() -> None:
    replace_file(stamp_path(), os.urandom(8).hex().encode(), durable=False)
