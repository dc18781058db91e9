"""The token and the port in the dashboard's address."""

import stat

import psutil
import pytest
from playwright.sync_api import expect

from copair.base.project import Project
from copair.dashboard import access
from tests.dashboard.helpers import browser_page, dashboard, with_tasks

QUESTIONS = "boards about wall overview tasks task changes rows export jobs job jobs_waiting jobs_spending events"


@pytest.fixture
def token_file(tmp_path, monkeypatch):
    monkeypatch.setenv("COPAIR_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state" / access.TOKEN_FILE


def test_without_the_token_a_visitor_gets_only_advice(world):
    with_tasks(world, {})
    paths = ["/", "/index.html", "/main.js/../api/tasks", *(f"/api/{name}" for name in QUESTIONS.split())]
    with dashboard(world) as served:
        for query in ("", "?token=", "?token=%C3%A9%FF", f"?token={served.token[:-1]}", f"?token={served.token}0"):
            responses = [served.request_as_given(path + query) for path in paths]
            assert {response.status for response in responses} == {403}
            assert all(b"`copair dashboard`" in response.body for response in responses)
        assert served.ids() == ["T-1"]
        assert served.token not in str(psutil.Process(served.process.pid).cmdline())
    holders = [path for path in world.home.rglob("*") if path.is_file() and served.token.encode() in path.read_bytes()]
    assert holders == [world.path("~/state") / access.TOKEN_FILE]


def test_a_bookmark_outlasts_a_restart_and_the_browser_passes_the_token_nowhere(world, need):
    with_tasks(world, {})
    with browser_page(world, need("chromium")) as page:
        requests = []
        page.on("request", lambda request: requests.append(request))
        with dashboard(world) as served:
            page.goto(served.url)
            page.get_by_role("link", name="Board", exact=True).click()
            expect(page.get_by_label("Search")).to_be_visible()
            bookmark = page.url
            assert not [request for request in requests if request.headers.get("referer")]
            assert page.context.storage_state() == {"cookies": [], "origins": []}
            page.goto("about:blank")
        with dashboard(world):
            page.goto(bookmark)
            expect(page.locator(".row")).to_have_count(1)


def test_the_token_is_private_and_lasts(token_file):
    token = access.lasting_token(pytest.fail)
    assert stat.S_IMODE(token_file.stat().st_mode) == 0o600
    assert access.lasting_token(pytest.fail) == token


@pytest.mark.parametrize("harm", [lambda path: path.chmod(0o644), lambda path: path.write_text("")])
def test_a_token_that_is_damaged_or_open_to_others_is_replaced(token_file, harm):
    old = access.lasting_token(pytest.fail)
    harm(token_file)
    told = []
    new = access.lasting_token(told.append)
    assert new not in (old, "")
    assert "update your bookmarks" in told[0]
    assert access.lasting_token(pytest.fail) == new


def test_a_second_dashboard_does_not_change_the_usual_port(token_file, tmp_path):
    project, told = Project(tmp_path), []
    with access.listen(None, project, pytest.fail) as first, access.listen(None, project, told.append):
        usual = first.getsockname()
    assert "is in use" in told[0]
    with access.listen(None, project, pytest.fail) as again:
        assert again.getsockname() == usual
