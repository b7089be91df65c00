import pytest
from hypothesis import settings

from tests.support.api import StandInApi
from tests.support.client import BINARY, REQUIRED, Client
from tests.support.commands import CommandLine
from tests.support.sandbox import Sandbox, make_repo
from tests.support.taught import TaughtModel

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def sandbox(tmp_path_factory, monkeypatch):
    sandbox = Sandbox(tmp_path_factory.mktemp("sandbox"))
    sandbox.enter(monkeypatch)
    yield sandbox
    sandbox.wait_for_background()


@pytest.fixture
def repo(tmp_path, monkeypatch, sandbox):
    """A real git repository, which is also the working directory."""
    path = make_repo(tmp_path / "shop")
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def dh(repo, capsys):
    """Runs a command in this process, in the working directory."""
    return CommandLine(capsys)


@pytest.fixture
def model(api, monkeypatch):
    """The `api` back end, answered by a model that learns what it is taught and otherwise nothing."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    return TaughtModel(api)


@pytest.fixture
def api(monkeypatch, sandbox):
    """A stand-in Messages API on loopback."""
    with StandInApi() as api:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
        yield api


@pytest.fixture
def client(monkeypatch, sandbox, api):
    """The real Claude Code client, talking to `api`."""
    if not BINARY:
        stop = pytest.fail if REQUIRED else pytest.skip
        stop("Needs Claude Code: run scripts/test where npm is installed, or name a binary in TEST_CLIENT.")
    return Client(sandbox, monkeypatch)
