import pytest

from dreamhooks._models import asker
from tests.models.parts import Receipts


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(asker, "_RETRY_PAUSES", (0.01, 0.01))


@pytest.fixture
def meter():
    return Receipts()
