"""The user's notifier, and the desktop notice that stands in for one."""

import json
import sys
import time

import pytest

from copair.base.environment import CONFINED_VARIABLE
from copair.base.errors import Failure
from copair.base.project import Project
from copair.jobs import notify
from copair.jobs.folder import Gate, Problem, Shortfall
from tests.jobs.helpers import new_folder
from tests.world import eventually

QUESTION = Gate("1234", "plan", "Which database?")


class Desk:
    """A user whose notifier appends to a file."""

    def __init__(self, root):
        self.root, self.heard = root, root / "heard"
        self.heard.touch()
        (root / "copair").mkdir()
        self.configure(f"cat >> '{self.heard}'")

    def configure(self, command):
        (self.root / "copair/config.toml").write_text(f"notify.command = {json.dumps(command)}")

    def stop(self, after=0, **fields):
        folder = new_folder(self.root, **fields)
        notify.job_stopped(folder, Project(self.root), folder.stored(), time.time() - after)

    def events(self):
        return [json.loads(line) for line in self.heard.read_text().splitlines()]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    return Desk(tmp_path)


def test_each_way_of_stopping_is_an_event_except_a_cancel(desk):
    desk.stop(state="waiting", gate=QUESTION)
    desk.stop(state="done")
    desk.stop(state="cancelled")
    for state, kind in (("failed", "stalled"), ("failed", "budget"), ("limited", "usage_limit")):
        desk.stop(state=state, error=Problem(kind, "Why."))
    assert [event["event"] for event in desk.events()] == ["waiting", "done", "failed", "limit", "limit"]


def test_a_run_that_its_budget_stopped_is_a_limit(desk):
    gate = Gate("1234", "end-1/gate", "Apply?", is_last=True, shortfall=Shortfall("budget", "Used up."))
    desk.stop(kind="work", state="waiting", gate=gate, summary="2 integrated")
    (told,) = desk.events()
    assert told["event"] == "limit"
    assert told["message"].endswith("reached a limit: 2 integrated. Used up. Apply?")


def test_the_questions_in_a_plan_are_told(desk):
    folder = new_folder(desk.root, state="waiting", gate=Gate("1234", "plan/gate-1", "Build it?"))
    folder.result_file.write_text(json.dumps({"stage": "plan", "plan": {"questions": ["Which port?"]}}))
    notify.job_stopped(folder, Project(desk.root), folder.stored(), time.time())
    assert desk.events()[0]["message"].endswith("Build it? Which port?")


def test_of_a_runs_builds_only_a_question_and_one_usage_limit_are_told(desk):
    run = new_folder(desk.root, kind="work")
    desk.stop(state="done", parent=run.id)
    desk.stop(state="failed", parent=run.id)
    desk.stop(state="waiting", parent=run.id, gate=QUESTION, summary="at its plan")
    for _ in range(2):
        build = new_folder(desk.root, parent=run.id)
        notify.waiting_for_limit(build, Project(desk.root), Failure("usage_limit", "Used up.", resets_at=99))
    eventually(lambda: len(desk.events()) > 1)
    question, limit = desk.events()
    assert question["run"] == run.id
    assert question["message"].endswith("waits for you: Which database?")
    assert (limit["job"], limit["event"], limit["resets_at"]) == (run.id, "limit", 99)


@pytest.mark.parametrize(("command", "logged"), [("echo no; exit 3", "with 3. no"), ("sleep 60", "did not finish")])
def test_a_notifier_that_fails_or_hangs_is_logged(desk, monkeypatch, capsys, command, logged):
    monkeypatch.setattr(notify, "SECONDS_FOR_A_NOTIFIER", 1)
    desk.configure(command)
    desk.stop(state="done")
    assert logged in capsys.readouterr().err


def test_a_confined_job_runs_no_notifier_that_a_model_could_have_written(desk, monkeypatch):
    monkeypatch.setenv(CONFINED_VARIABLE, "1")
    desk.stop(state="done")
    assert desk.events() == []


def test_with_no_command_a_long_job_shows_its_text_on_the_desktop(desk, monkeypatch):
    desk.configure("")
    program = desk.root / "notify-send"
    program.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >> '{desk.heard}'\n")
    program.chmod(0o755)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("PATH", str(desk.root))
    monkeypatch.setenv("DISPLAY", "none")
    desk.stop(state="done", after=50)
    assert desk.heard.read_text() == ""
    desk.stop(state="done", after=70, title=r"<b>$(id)</b> \074")
    assert r"&lt;b&gt;$(id)&lt;/b&gt; \\074" in desk.heard.read_text()


def test_a_hanging_notifier_gets_the_job_and_holds_nothing_up(world):
    world.write("~/.config/copair/config.toml", "notify.command = 'cat > ~/part; mv ~/part ~/heard; exec sleep 600'")
    run = world.copair("--confined", "review", "--json", "--no-run")
    assert run.code == 0
    eventually(world.path("~/heard").exists)
    heard = json.loads(world.path("~/heard").read_text())
    assert (heard["job"], heard["event"], heard["summary"]) == (run.job, "done", "pass")
    assert world.jobs("resume", run.job).code == 0
    assert any(process.name() == "sleep" for process in world.processes())
