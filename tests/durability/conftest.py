import functools
import gc

import pytest

from dreamhooks._cli import app
from dreamhooks._dreamer.model_access import ModelAccess
from tests.durability.parts import Taught

_command_line = functools.cache(app.command_line)


@pytest.fixture(autouse=True)
def quick_commands(monkeypatch):
    """These tests run thousands of commands, many in forks, where a collection would copy every page."""
    monkeypatch.setattr(app, "command_line", _command_line)
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture
def taught(monkeypatch):
    model = Taught()
    monkeypatch.setattr(ModelAccess, "_choose", lambda *_: model)
    return model
