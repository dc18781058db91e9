"""Every format shows the findings, and keeps a model's words as text."""

import json
import os
import pty
import subprocess

import pytest
from markdown_it import MarkdownIt

from tests.world import COPAIR, finding, review

HOSTILE = "[bold]x[/] \x1b]0;title\x07 <img src=x> ![a](http://example.invalid) ```\n::error::forged 100%"


@pytest.fixture
def reviewed(world):
    world.script(
        review(
            finding(title=HOSTILE, scenario=HOSTILE),
            finding(title="Guard removed", side="old", quote="if not values:", severity="medium"),
            finding(title="Invented", file="../x y.py", line_start=0, line_end=-1, quote=HOSTILE),
            summary=HOSTILE,
            risks=[HOSTILE],
        )
    )
    assert world.review().code == 3
    return world


def test_the_terminal_report_shows_the_code_and_no_control_codes(reviewed):
    report = reviewed.copair("jobs", "show").out
    assert report.startswith("CHANGES NEEDED")
    assert "\x1b" not in report
    assert "\x07" not in report
    for expected in ("app.py:3", "3     return total / len(values)", "[bold]x[/]", "Codex", "2,000 tokens", "API key"):
        assert expected in report


def test_on_a_terminal_there_is_a_live_line_and_colour(reviewed):
    ours, theirs = pty.openpty()
    env = reviewed.env | {"TERM": "xterm-256color"}
    with subprocess.Popen([COPAIR, "review", "--fresh"], cwd=reviewed.repo, env=env, stdout=theirs, stderr=theirs):
        output = b""
        while output.count(b"Job") < 2:
            output += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"\r\x1b[2K" in output
    assert b"\x1b[1;31mCHANGES NEEDED" in output
    assert b"\x1b]0;" not in output


def test_markdown_has_no_link_or_image_of_the_models(reviewed):
    html = MarkdownIt().render(reviewed.copair("review", "--format", "markdown").out)
    assert html.startswith("<h1>Changes needed</h1>")
    assert html.count("<h2>F") == 3
    assert "<img" not in html
    assert "<a " not in html


def test_sarif_and_gitlab_place_only_confirmed_findings_on_lines(reviewed):
    run = reviewed.copair("review", "--format", "sarif")
    results = json.loads(run.out)["runs"][0]["results"]
    places = [result["locations"][0]["physicalLocation"] for result in results]
    assert run.code == 3
    assert [result["level"] for result in results] == ["error", "warning", "warning"]
    assert [place["region"]["startLine"] for place in places] == [3, 1, 1]
    assert [place["artifactLocation"]["uri"] for place in places] == ["app.py", "app.py", "."]
    report = reviewed.copair("jobs", "show", "--format", "gitlab").json
    assert [entry["severity"] for entry in report] == ["critical", "major", "critical"]
    assert [entry["location"]["path"] for entry in report] == ["app.py", "app.py", "."]


def test_a_model_cannot_forge_a_github_annotation(reviewed):
    lines = reviewed.copair("review", "--format", "github").out.splitlines()
    assert len(lines) == 4
    assert lines[0].startswith("::error file=app.py,line=3,endLine=3,title=high%3A ")
    assert "%0A::error::forged 100%25" in lines[0]
