import functools
import gc

import pytest

from dreamhooks.cli import _app
from dreamhooks.dreamer._access import ModelAccess
from tests.durability.parts import Taught

_command_line = functools.cache(_app.command_line)


@pytest.fixture(autouse=True)
def quick_commands(monkeypatch):
    """These tests run thousands of commands, many in forks, where a collection would copy every page."""
    monkeypatch.setattr(_app, "command_line", _command_line)
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture
def taught(monkeypatch):
    model = Taught()
    monkeypatch.setattr(ModelAccess, "_choose", lambda *_: model)
    return model
