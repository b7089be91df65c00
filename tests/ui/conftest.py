import pytest

from dreamhooks._ui.launching import stop_server
from tests.support.dashboard import Site


@pytest.fixture(autouse=True)
def no_server_or_bug_is_left(sandbox):
    yield
    stop_server()
    log = sandbox.state / "errors.log"
    assert not log.exists(), log.read_text()


@pytest.fixture
def site(repo):
    return Site(repo)
