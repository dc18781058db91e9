"""Every view, in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from copair.testing import Silence
from tests.dashboard.helpers import browser_page, card, dashboard, todo, with_tasks
from tests.world import eventually, finding, review

AWKWARD = "<img src=x onerror=alert(1)> <b>a</b> | b\nשלם &amp;"
VIEWS = ("overview", "board", "task?id=T-1", "changes", "rows", "wall")


@pytest.fixture
def page(world, need):
    with browser_page(world, need("chromium")) as page:
        yield page


@pytest.fixture
def visit(world, page):
    with dashboard(world) as served:
        yield lambda view: page.goto(f"{served.url}#/{view}")


def test_the_overview_and_the_wall_show_what_is_under_way_and_what_follows(world, page, visit):
    done = {"status": "done", "area": "api", "created": "2024-01-01T00:00:00Z", "closed": "2024-02-01T00:00:00Z"}
    with_tasks(world, {"status": "in_progress", "holder": "codex:1"}, {}, {"severity": "high"}, done, done)
    todo(world, "tested", "T-4", "--evidence", "They pass.")
    visit("overview")
    expect(card(page, "In progress")).to_contain_text("held by codex:1")
    expect(card(page, "Up next").locator(".title")).to_have_text(["Task 3", "Task 2"])
    expect(card(page, "Recently done").locator(".title")).to_have_text(["Task 5", "Task 4"])
    expect(card(page, "By area").locator("tr", has_text="api").locator("td")).to_have_text(["0", "2", "1", "0", "test"])
    expect(page.get_by_role("img", name="2 of 5 done")).to_be_visible()
    card(page, "Recently done").get_by_text("View all").click()
    expect(page.locator(".row .title")).to_have_text(["Task 5", "Task 4"])
    page.get_by_role("link", name="Wall").click()
    expect(page.locator(".wall bdi")).to_have_text(["Task 1", "Task 3", "Task 2"])
    expect(page.get_by_role("navigation")).to_be_hidden()


def test_with_nothing_to_start_it_says_what_waits_on_what(world, page, visit):
    with_tasks(world, {"status": "dropped"}, {"dependencies": ["T-1"]})
    visit("overview")
    expect(card(page, "Up next")).to_contain_text("waits on T-1, which was dropped")


def test_the_board_is_in_the_order_of_next_and_loads_as_one_scrolls(world, page, visit):
    severities = ("low", "critical", None, "high")
    tasks = [{"severity": severities[n % 4], "points": (8, 1, 3)[n % 3], "area": f"a{n % 2}"} for n in range(119)]
    with_tasks(world, *tasks, {"status": "some_new_status"})
    visit("board")
    rows = page.locator(".row")
    for loaded in (50, 100):
        expect(rows).to_have_count(loaded)
        rows.last.scroll_into_view_if_needed()
    expect(rows.locator(".id")).to_have_text([task["id"] for task in todo(world, "list")])
    expect(rows.filter(has_text="next").locator(".id")).to_have_text(todo(world, "next")["task"]["id"])
    last = rows.last.get_attribute("href")
    rows.last.click()
    page.locator(".trail").get_by_role("link", name="Board").click()
    expect(page.locator(".row:focus")).to_have_attribute("href", last)
    expect(rows.last).to_be_in_viewport()
    page.get_by_label("Filter by area").select_option("a1")
    page.get_by_label("Search").fill("task 11")
    expect(rows.locator(".id")).to_have_text(["T-110", "T-114", "T-118", "T-116", "T-112"])
    page.reload()
    expect(rows).to_have_count(5)
    page.get_by_role("link", name="Clear").click()
    expect(page.get_by_label("Search")).to_have_value("")
    page.get_by_label("Filter by status").select_option("some_new_status")
    expect(rows).to_contain_text(["some new status"])


def test_a_record_folds_long_text_and_stays_unfolded_as_it_changes(world, page, visit):
    with_tasks(world, {"description": "word " * 500 + "THE END", "dependencies": ["T-2"]}, {}, {"parent_task": "T-1"})
    visit("task?id=T-1")
    expect(card(page, "Waits on")).to_contain_text("Task 2")
    expect(card(page, "Findings")).to_contain_text("Task 3")
    ending = page.locator(".texts").get_by_text("THE END")
    expect(ending).to_be_hidden()
    page.locator(".texts summary").click()
    todo(world, "edit", "T-1", "--note", "A new note")
    expect(card(page, "Notes")).to_contain_text("A new note")
    expect(ending).to_be_visible()


def test_changes_arrive_with_before_and_after_unless_paused(world, page, visit):
    with_tasks(world, {})
    visit("changes")
    newest = page.locator(".entry").first
    todo(world, "edit", "T-1", "--title", "Renamed", "--as", "claude:1")
    expect(newest.locator("del, ins")).to_have_text(["Task 1", "Renamed"])
    expect(newest).to_contain_text("claude:1")
    page.get_by_role("button", name="Pause").click()
    todo(world, "edit", "T-1", "--title", "Meanwhile")
    page.wait_for_timeout(1000)
    expect(page.get_by_role("status")).to_have_text("Paused")
    expect(newest.locator("ins")).to_have_text("Renamed")
    page.get_by_role("button", name="Resume").click()
    expect(newest.locator("ins")).to_have_text("Meanwhile")


def test_text_stays_text_and_every_view_fits_a_phone(world, page, visit):
    with_tasks(world, {"title": AWKWARD, "area": "a" * 80, "description": "b" * 300})
    page.set_viewport_size({"width": 360, "height": 740})
    for view in VIEWS:
        visit(view)
        expect(page.locator("body")).to_have_attribute("data-view", view.partition("?")[0])
        assert AWKWARD in page.locator("main").text_content(), view
        assert page.locator("main img, main b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view


def test_the_keyboard_reaches_a_task_and_keeps_its_place(world, page, visit):
    with_tasks(world, {}, {}, {"title": "Other"})
    visit("overview")
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    page.keyboard.press("2")
    expect(page.get_by_label("Search")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("task")
    expect(page.locator(".row")).to_have_count(2)
    for key in ("Enter", "j"):
        page.keyboard.press(key)
    todo(world, "edit", "T-2", "--severity", "high")
    expect(page.locator(".row .id")).to_have_text(["T-2", "T-1"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Task 2")


def test_the_theme_follows_the_system_until_one_is_chosen(page, visit):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    visit("jobs")
    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_role("button", name="Light or dark").click()
    page.reload()
    assert background() == light


def test_a_board_that_is_lost_is_an_error_until_it_is_restored(world, page, visit):
    visit("board")
    expect(page.get_by_role("alert")).to_contain_text("copair todo init")
    with_tasks(world, {})
    expect(page.locator(".row")).to_have_count(1)
    shutil.move(world.path(".copair"), world.path("~/lost"))
    expect(page.get_by_role("alert")).to_contain_text("copair todo restore")
    todo(world, "restore")
    expect(page.locator(".row")).to_have_count(1)


def test_a_page_says_when_its_server_is_gone_and_finds_it_again(world, page):
    with_tasks(world, {})
    with dashboard(world) as served:
        page.goto(f"{served.url}#/board")
        expect(page.locator(".row")).to_have_count(1)
    expect(page.get_by_role("status")).to_have_text("Offline")
    todo(world, "add", "Added meanwhile")
    with dashboard(world):
        expect(page.locator(".row")).to_have_count(2)


def test_jobs_show_findings_and_cost_and_are_exported_with_the_board(world, page, visit, agent):
    with_tasks(world, {})
    visit("jobs")
    world.script(review(finding(title=AWKWARD.replace("\n", " "))))
    job = world.review("--by", agent).job
    expect(page.locator(".row")).to_contain_text("1 finding")
    expect(page.locator(".row")).to_contain_text("$" if agent == "claude" else "cost unknown")
    page.locator(".row").click()
    expect(card(page, "Findings")).to_contain_text("<b>a</b>")
    expect(card(page, "Findings")).to_contain_text("app.py:3")
    expect(card(page, "Diff").locator(".note")).to_contain_text("<b>a</b>")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export everything").click()
    assert "token" not in download.value.url
    exported = json.loads(download.value.path().read_bytes())
    assert exported["boards"][0]["tasks"] == todo(world, "list")
    assert [(one["id"], len(one["findings"])) for one in exported["jobs"]] == [(job, 1)]


def test_a_job_shows_a_proof_as_text_and_its_pass_as_not_clean(world, page, visit):
    script = "echo '<b>a</b>'\npython3 -c 'from app import average; average([])'"
    world.script(review(finding(severity="low", repro=script, cwe="CWE-369")))
    job = world.review().job
    visit("jobs")
    expect(page.locator(".row .remark")).to_have_text("pass with 1 open finding")
    page.locator(".row").click()
    expect(page.locator(".heading .badge")).to_have_text(["done", "pass with open findings"])
    findings = card(page, "Findings")
    expect(findings.locator(".byline .badge")).to_have_text(["proved"])
    expect(findings.locator("[data-key=Script]")).to_contain_text(script)
    expect(findings.locator("[data-key=Before]")).to_contain_text("passes<b>a</b>")
    expect(findings.locator("[data-key=After]")).to_contain_text("ZeroDivisionError")
    expect(findings).to_contain_text("CWE-369")
    expect(findings).to_contain_text(f"copair jobs repro {job} F1")


def test_a_running_job_shows_its_step_and_then_that_it_crashed(world, page, visit):
    visit("jobs")
    world.script(Silence())
    job = world.review("--background").job
    eventually(lambda: world.requests)
    latest = json.loads((world.job_folder(job) / "progress.jsonl").read_text().splitlines()[-1])
    expect(page.locator(".row .remark")).to_contain_text(f"{latest['step']}: ")
    expect(page.locator(".row .badge")).to_have_text("running")
    world.worker(job).kill()
    expect(page.locator(".row .badge")).to_have_text("crashed")
    expect(page.locator(".row")).to_contain_text("not reviewed")
    (world.job_folder(job) / "job.json").write_text("{")
    expect(page.locator(".row")).to_contain_text("is damaged")
