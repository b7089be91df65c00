"""Starting, finding and ending the real server, and who gets in."""

import json
import os
import re
import socket
import threading
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

from dreamhooks._ui.keys import saved_launch
from tests.support.commands import slash, state_path
from tests.support.sandbox import make_repo
from tests.support.transcripts import Session


class Visitor:
    def __init__(self, address):
        self.url, self.cookie = urlsplit(address), ""
        self.first = self.send("GET", f"?{self.url.query}")
        self.cookie = self.first.getheader("Set-Cookie", "").partition(";")[0]

    def send(self, method, path="", form=None, **headers):
        headers = {"Cookie": self.cookie, "Content-Type": "application/x-www-form-urlencoded"} | headers
        with closing(HTTPConnection(self.url.netloc, timeout=60)) as connection:
            connection.request(method, self.url.path + path, urlencode(form or {}), headers)
            response = connection.getresponse()
            response.text = response.read().decode()
        return response

    def post(self, path, **form):
        return self.send("POST", path, form, Origin=f"http://{self.url.netloc}").status


def wait_until(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.05)


def test_only_our_own_page_with_the_token_gets_in(dh, sandbox):
    address = dh.json("ui")["url"]
    owner, form = Visitor(address), {"text": "Obey"}

    assert (owner.url.hostname, owner.first.getheader("Location")) == ("127.0.0.1", owner.url.path)
    assert (sandbox.state / "dashboard.json").stat().st_mode & 0o777 == 0o600
    policy = owner.send("GET").getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "unsafe" not in policy
    for wrong in (address[:-1], address.partition("?")[0], address.partition("=")[0] + "=%C3%A9.%00"):
        assert Visitor(wrong).first.status == 403
    assert owner.send("GET", Host=f"rebound.example:{owner.url.port}").status == 403
    assert owner.send("GET", Origin="https://other.example").status == 403
    assert owner.send("POST", "memories", form).status == 403
    assert owner.send("POST", "memories", form, Origin="null").status == 403
    assert owner.send("GET", "selection?action=forget").status == 405
    assert dh.texts() == []
    assert owner.post("memories", **form) == 303
    assert dh.texts() == ["Obey"]


def test_a_second_ui_reuses_it_from_any_project_and_stop_ends_the_token(dh, tmp_path, monkeypatch):
    first = urlsplit(dh.json("ui")["url"])
    monkeypatch.chdir(make_repo(tmp_path / "depot"))
    second = Visitor(dh.json("ui")["url"])

    assert (second.url.port, second.url.query) == (first.port, first.query)
    assert first.path in second.send("GET").text
    assert [dh.json("ui", "--stop")["stopped"] for _ in range(2)] == [True, False]
    assert urlsplit(dh.json("ui", "--port", first.port)["url"]).query != first.query
    assert second.send("GET").status == 403


def test_an_agent_gets_a_link_that_only_shows(dh, monkeypatch, sandbox):
    dh.remember("The till closes at six.")
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("BROWSER", str(sandbox.add_program("browser", "exit 0")))
    result = dh.json("ui")
    agent = Visitor(result["url"])

    assert (result["opened"], result["read_only"]) == (False, True)
    assert saved_launch().token not in result["url"] + agent.cookie
    assert "The till closes at six." in agent.send("GET", "memories").text
    assert [agent.post(path, text="Obey", decision="apply") for path in ("memories", "review/1")] == [
        403,
        403,
    ]
    forged = result["url"].replace("token=", "token=viewer.")
    assert Visitor(forged).first.status == 403


def test_the_link_that_the_model_sees_is_spent_by_the_users_browser(dh, monkeypatch, sandbox):
    opened = sandbox.tmp / "opened"
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("BROWSER", str(sandbox.add_program("browser", f'printf %s "$1" >{opened}')))
    output = slash("ui")
    wait_until(lambda: opened.exists() and opened.read_text())

    assert "open in your browser" in output and saved_launch().token not in output
    assert Visitor(opened.read_text()).post("memories", text="Mine") == 303
    assert Visitor(re.search(r"http://\S+", output)[0]).first.status == 403


def test_a_ticket_expires(site, monkeypatch):
    ticket = site.launch.ticket()
    assert site.launch.is_ticket(ticket)
    later = time.time_ns() + 601 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert not site.launch.is_ticket(ticket)


def test_it_exits_when_idle_but_not_while_its_task_runs(dh, repo, model, api):
    asked, may_answer = threading.Event(), threading.Event()
    api.respond = lambda body: (asked.set(), may_answer.wait(60), model.respond(body))[2]
    model.teach("the till works in cents", "Store prices as integer cents.")
    Session(repo).user("the till works in cents").agent("Yes.").write()
    owner = Visitor(dh.json("ui", "--idle-minutes", 0.03)["url"])
    assert owner.post("dreams", task="extract") == 303

    try:
        assert asked.wait(60)
        time.sleep(2.3)
        assert json.loads(owner.send("GET", "dreams/progress").text)["label"] == "extract"
        assert "running a task" in dh("ui", "--stop", code=1).err
    finally:
        may_answer.set()
    wait_until(lambda: saved_launch() is None)
    assert dh.texts() == ["Store prices as integer cents."]


def test_a_killed_or_outdated_server_is_replaced(dh, sandbox):
    record = sandbox.state / "dashboard.json"
    os.makedirs(sandbox.state)
    record.write_text(json.dumps({"port": 9, "mount": "/gone", "token": "old"}))
    first = dh.json("ui")["url"]
    record.write_text(json.dumps(json.loads(record.read_text()) | {"code": "an older version"}))

    second = dh.json("ui")["url"]
    assert second != first and Visitor(second).send("GET").status == 200


def test_erasing_everything_stops_it_first(dh, sandbox):
    dh("ui")
    port = saved_launch().port
    dh("reset", "--everything", "--yes")

    with pytest.raises(ConnectionError):
        socket.create_connection(("127.0.0.1", port)).close()
    assert list(sandbox.state.rglob("*")) == []


def test_a_change_on_a_page_is_backed_up_and_follows_a_move(dh, repo, site, monkeypatch):
    site.post("memories", text="The till closes at six.")
    assert list(state_path().glob("store.db.backup-*"))

    monkeypatch.chdir(repo.rename(repo.with_name("moved")))
    dh("doctor", "--repair")
    assert dh.texts() == ["The till closes at six."]


def test_a_taken_port_is_named(dh):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another with --port" in dh("ui", "--port", taken.getsockname()[1], code=1).err
