"""Keeps every test away from the real home, login and network."""

import ipaddress
import os
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER = ROOT / "scripts" / "dreamhooks"
CLOSED_URL = "http://127.0.0.1:9"

_INHERITED = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "LD_LIBRARY_PATH")
_INHERITED_PREFIXES = ("PYTEST_", "COVERAGE_")


class Sandbox:
    """A home of its own. Programs in `bin` come first on PATH."""

    def __init__(self, folder):
        self.root = folder.resolve()
        self.home = self.root / "home"
        self.bin = self.root / "bin"
        self.tmp = self.root / "tmp"
        self.state = self.root / "state"
        self.cache = self.home / ".cache" / "dreamhooks"
        for made in (self.home, self.bin, self.tmp):
            made.mkdir(mode=0o700)
        self.add_program("claude", 'echo "claude: this test has no client" >&2; exit 127')

    def add_program(self, name, script):
        path = self.bin / name
        path.unlink(missing_ok=True)  # writing through a link would overwrite its target
        path.write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
        path.chmod(0o755)
        return path

    def environment(self):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name in _INHERITED or name.startswith(_INHERITED_PREFIXES)
        }
        return inherited | {
            "PATH": os.pathsep.join([str(self.bin), os.path.dirname(sys.executable), inherited["PATH"]]),
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "TMPDIR": str(self.tmp),
            "XDG_CACHE_HOME": str(self.cache.parent),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_DATA_HOME": str(self.home / ".local" / "share"),
            "XDG_STATE_HOME": str(self.home / ".local" / "state"),
            "XDG_RUNTIME_DIR": str(self.tmp),
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(ROOT),
            "DREAMHOOKS_HOME": str(self.state),
            "DREAMHOOKS_ENVIRONMENT": sysconfig.get_path("purelib"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "Test",
            "GIT_AUTHOR_EMAIL": "test@example.com",
            "GIT_COMMITTER_NAME": "Test",
            "GIT_COMMITTER_EMAIL": "test@example.com",
            "ANTHROPIC_BASE_URL": CLOSED_URL,
            # Child processes escape the socket guard, so their traffic is sent to a closed port.
            "http_proxy": CLOSED_URL,
            "https_proxy": CLOSED_URL,
            "no_proxy": "127.0.0.1,localhost,::1",
        }

    def wait_for_background(self, state=None):
        """Until the runs that hooks have started are over."""
        import fcntl

        for path in (state or self.state).glob("projects/*/background.lock"):
            with path.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)

    def enter(self, monkeypatch):
        environment = self.environment()
        for name in set(os.environ) - set(environment):
            monkeypatch.delenv(name)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(self.tmp)
        _guard_sockets(monkeypatch)


def git(cwd, *args):
    """Run git and return what it printed."""
    done = subprocess.run(["git", *map(str, args)], cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def make_repo(path):
    """A repository with one empty commit on `main`."""
    path = Path(path)
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "--quiet", "--initial-branch=main")
    git(path, "commit", "--quiet", "--allow-empty", "--message=Start")
    return path.resolve()


def require_loopback(host):
    try:
        allowed = host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        allowed = False
    assert allowed, f"a test tried to reach {host}"


def _guard_sockets(monkeypatch):
    def guard_connection(connect):
        def guarded(self, address):
            if self.family in (socket.AF_INET, socket.AF_INET6):
                require_loopback(address[0])
            return connect(self, address)

        return guarded

    def guarded_lookup(host, *args, lookup=socket.getaddrinfo, **options):
        require_loopback(host.decode() if isinstance(host, bytes) else host)
        return lookup(host, *args, **options)

    monkeypatch.setattr(socket.socket, "connect", guard_connection(socket.socket.connect))
    monkeypatch.setattr(socket.socket, "connect_ex", guard_connection(socket.socket.connect_ex))
    monkeypatch.setattr(socket, "getaddrinfo", guarded_lookup)
