"""The dashboard's pages, without a server."""

import html
import re
import time

from dreamhooks._core.project import find_project
from dreamhooks._store.ledger import get_run
from dreamhooks._store.schema import open_store
from dreamhooks._ui.app import create_app
from dreamhooks._ui.keys import Launch
from dreamhooks._ui.state import Dashboard


class Site:
    """The pages of one project, in this process, for someone who holds the token."""

    def __init__(self, folder):
        self.project = find_project(str(folder))
        self.launch = Launch(4242, "/", "the-token")
        self.state = Dashboard(self.launch, {self.project.key: self.project})
        self.app = create_app(self.state)
        self.client = self.app.test_client()
        self.client.set_cookie(self.launch.cookie, self.launch.token, domain="127.0.0.1")

    def request(self, method, path, status, **options):
        response = self.client.open(
            f"/{self.project.key}/{path}",
            method=method,
            base_url=self.launch.origin,
            follow_redirects=True,
            **options,
        )
        assert response.status_code == status, response.text
        return response

    def text(self, path="", status=200):
        return words_of(self.request("GET", path, status).text)

    def ids(self, query=""):
        return re.findall(r'/memories/(\w+)["?]', self.request("GET", f"memories?{query}", 200).text)

    def post(self, path, status=200, **form):
        return words_of(
            self.request("POST", path, status, data=form, headers={"Origin": self.launch.origin}).text
        )

    def finish(self, task):
        """Presses the task's button, and returns its run once that has ended."""
        self.post("dreams", task=task)
        while self.state.has_running_job:
            time.sleep(0.02)
        with open_store(self.project) as db:
            return get_run(db, self.state.jobs[self.project.key].run)

    def revision(self, memory):
        return re.search(
            r'name="revision" value="(\w+)"', self.request("GET", f"memories/{memory}", 200).text
        )[1]

    def act(self, memory, action, status=200, **form):
        return self.post(f"memories/{memory}", status, action=action, revision=self.revision(memory), **form)


def words_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())
