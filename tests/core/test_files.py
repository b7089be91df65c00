import os
import sys
from contextlib import suppress

import pytest

from dreamhooks._core.files import replace_file, try_lock


@pytest.mark.parametrize(("platform", "content"), [("win32", b"new"), ("linux", b"old")])
def test_only_on_windows_a_refused_rename_is_tried_again(tmp_path, monkeypatch, platform, content):
    (path := tmp_path / "file").write_bytes(b"old")
    refusals, rename = [PermissionError()] * 2, os.replace

    def while_being_read(*paths):
        if refusals:
            raise refusals.pop()
        rename(*paths)

    with monkeypatch.context() as patch, suppress(PermissionError):
        patch.setattr(os, "replace", while_being_read)
        patch.setattr(sys, "platform", platform)
        replace_file(str(path), b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [content]


def test_a_lock_is_free_once_its_holder_has_closed_the_file(tmp_path):
    with (tmp_path / "lock").open("ab") as second:
        with (tmp_path / "lock").open("ab") as first:
            assert (try_lock(first.fileno()), try_lock(second.fileno())) == (True, False)
        assert try_lock(second.fileno())
