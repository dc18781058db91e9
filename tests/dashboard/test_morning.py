"""The way from the overview to the command that a job waits for."""

import shlex
from urllib.parse import unquote

from playwright.sync_api import expect

from copair.cli.demo import build_story, review_story
from tests.dashboard.helpers import browser_page, card, dashboard, serving
from tests.night import add_tasks, night, run_work, statuses
from tests.pair import pair, work
from tests.stored.archive import FOLDER, unpack
from tests.world import COPAIR, eventually, review


def test_a_waiting_build_leads_from_the_overview_to_a_command_that_applies_it(world, need):
    world.commit({"cart.py": review_story.BEFORE, "test.sh": build_story.TEST})
    world.model.script = build_story._scripted_pair
    title = "Give <b>first</b> orders 15% off"
    world.copair("build", title, "--no-plan", "--scope", "*.py", "--reviewer", "codex", "--check", build_story.CHECK)
    with dashboard(world) as served, browser_page(world, need("chromium")) as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.goto(served.url)
        expect(card(page, "Spending")).to_contain_text("$")
        card(page, "Needs you").get_by_text(title).click()
        expect(card(page, "The implementer says")).to_contain_text("Subtracted the discount.")
        expect(card(page, "Checks")).to_contain_text(build_story.CHECK)
        expect(card(page, "Rounds").locator("dt")).to_have_text(["Round 1", "Round 2"])
        expect(card(page, "Details")).to_contain_text("reviewer Codex")
        expect(card(page, "Findings").locator(".byline .badge")).to_have_text(["proved fixed", "withdrawn"])
        expect(card(page, "Findings").locator("[data-key=Now]")).to_contain_text("charged 1000")
        expect(card(page, "Diff").locator("summary bdi")).to_have_text(["cart.py", "checkout.py"])
        card(page, "Diff").scroll_into_view_if_needed()
        expect(card(page, "Diff").locator(".added .keyword").first).to_have_text("def")
        page.get_by_role("button", name="Copy copair approve").click()
        expect(card(page, "Next step")).to_contain_text("Copied")
        approved = world.copair(*shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:])
        assert approved.code == 0, approved.err
        assert world.path("cart.py").read_text() == review_story.FIXED
        page.get_by_role("link", name="Overview").click()
        expect(card(page, "Needs you")).to_contain_text("Nothing waits for you.")


def test_a_night_that_ran_out_of_budget_is_finished_with_the_commands_on_its_page(world, committed, need):
    add_tasks(world, "a", "b")
    world.script(night(a=pair([work({"a.txt": "a\n"}, wider_scope=["c.md"]), work()])))
    job = run_work(world, "--parallel", "1", "--scope", "*.txt", "--budget-tokens", "4000").job
    with dashboard(world) as served, browser_page(world, need("chromium")) as page:

        def run_first_command(title, start):
            command = card(page, title).locator(".command code").first
            expect(command).to_contain_text(start)
            return world.copair(*shlex.split(command.text_content())[1:])

        page.goto(served.url)
        expect(card(page, "Needs you").locator(".row .badge")).to_have_text(["waiting", "limited"])
        card(page, "Needs you").get_by_text("that --budget-tokens allows").click()
        run_first_command("Next step", f"copair jobs resume {job} --budget-tokens")
        assert run_first_command("Tasks", "copair approve").code == 0
        expect(card(page, "Tasks").locator(".badge")).to_have_text(["integrated", "integrated"])
        expect(card(page, "Next step")).to_contain_text("Waiting for you")
        expect(card(page, "Next step")).not_to_contain_text("copair reply")
        page.get_by_role("link", name="Overview").click()
        expect(card(page, "Recently done")).to_contain_text("2 integrated tasks")
        card(page, "Needs you").locator(".row").click()
        assert run_first_command("Next step", f"copair approve {job}").code == 0
    assert statuses(world) == {"A": "done", "B": "done"}


def test_every_job_that_the_first_release_stored_has_a_page(empty_world, need):
    stored = unpack(empty_world, FOLDER / "0.1.0.tar.xz")["jobs list"]
    with dashboard(empty_world) as served, browser_page(empty_world, need("chromium")) as page:
        for job in stored:
            page.goto(f"{served.url}#/job?id={job['job']}")
            expect(page.locator(".trail .id")).to_have_text(job["job"])
            expect(card(page, "Details")).to_contain_text(job["kind"])


def test_the_demo_has_a_run_with_its_builds_and_a_finding_at_its_line(world, need):
    with dashboard(world, "--demo") as served, browser_page(world, need("chromium")) as page:
        page.goto(served.url)
        expect(card(page, "Needs you").locator(".row .badge")).to_have_text(
            ["waiting", "waiting", "limited", "blocked"]
        )
        page.get_by_role("link", name="F1 is still open").click()
        expect(card(page, "Next step").locator("code").first).to_contain_text("--as-is")
        expect(page.locator(".line:has(+ .note)")).to_contain_text("if not 0 < amount")
        page.goto(f"{served.url}#/jobs?kind=work")
        expect(page.locator(".builds .row")).to_have_count(2)
        page.locator(".row").first.click()
        page.get_by_role("link", name="Open its build").first.click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Rank what is in stock first")


def test_open_starts_a_dashboard_or_uses_the_one_that_runs(world):
    world.script(review())
    job = world.review().job
    browser = world.write("~/browser", '#!/bin/sh\necho "$1" > "$0.opened"\n')
    browser.chmod(0o700)
    world.env["BROWSER"] = str(browser)
    with serving(world, COPAIR, "jobs", "show", job, "--open") as served:
        assert served.url.endswith(f"#/job?id={job}")
        opened = world.path("~/browser.opened")
        eventually(lambda: opened.exists() and opened.read_text())
        assert world.copair("jobs", "show", "--open").out.strip() == served.url
        assert "token" not in opened.read_text()
        assert served.url in world.path(unquote(opened.read_text().strip().removeprefix("file://"))).read_text()
    assert world.copair("jobs", "show", "--open", "--diff").code == 2
