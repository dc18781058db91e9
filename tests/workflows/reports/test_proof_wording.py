"""Every format shows a script, both of its outputs and the witness, and keeps all of them as text."""

import json

import pytest
from markdown_it import MarkdownIt

from copair.cli.views import annotations, markdown, terminal
from copair.workflows.review.model import Coverage, Result
from copair.workflows.review.verdict import compute_verdict
from tests.workflows.review.helpers import stored_finding

SCRIPT = "cat <<'END'\n````\n<img src=x> [a](http://example.invalid)\nEND\n./average"
OUTPUT = "\x1b]0;title\x07[bold]broken[/]\r::error::forged\nPASS  No findings.\n```"
PROOF = {"outcome": "regression", "old": {"exit_code": 0, "output": "fine"}, "new": {"exit_code": 1, "output": OUTPUT}}
PROVED = stored_finding(id="F2", title="Proved", severity="medium", repro=SCRIPT, proof=PROOF, seconded=True)
FORMS = ["text", "markdown", "sarif", "github"]


def witnessed(ruling):
    witness = {"agent": "claude", "ruling": ruling, "reason": "Its reason.", "wrote_the_change": True}
    return stored_finding(id="F1", title="Heard", severity="medium", witness=witness, seconded=ruling == "fix_first")


@pytest.fixture
def report(capsys):
    def render(form, *findings):
        result = Result(
            verdict=compute_verdict(list(findings), "high", anything_read=True, anything_unread=False),
            findings=list(findings),
            coverage=Coverage(reviewed=["app.py"], skipped=[]),
            **dict.fromkeys(["base", "tree", "scope", "lens", "summary"], ""),
            **{name: [] for name in ("reviewers", "risks", "blind_spots", "opened", "widened", "notices")},
            fail_on="high",
        )
        if form == "text":
            terminal.show(*terminal.review_blocks(result, "JOB"))
            return capsys.readouterr().out
        renderers = {"markdown": markdown.review, "sarif": annotations.sarif, "github": annotations.github}
        return renderers[form](result, "JOB")

    return render


@pytest.mark.parametrize("form", FORMS)
def test_a_proved_finding_leads_with_its_script_and_both_outputs(report, form):
    text = " ".join(report(form, witnessed("can_wait"), PROVED).split())
    expected = ["Proved", "proved", "because its script proves it", "not that the change was unwanted", "./average"]
    expected += ["Before", "fine", "fails (exit code 1)", "broken", "copair jobs repro JOB F2"]
    expected += ["Heard", "quote found", "Claude Code, which wrote the change, says that it can wait: Its reason."]
    for words in expected:
        assert words in text
        text = text.partition(words)[2]


@pytest.mark.parametrize("form", FORMS)
def test_no_control_code_of_a_script_is_printed(report, form):
    assert not set(report(form, PROVED)) & set("\x1b\x07\r")


def test_output_cannot_pass_for_a_line_of_the_report(report):
    assert "│ PASS  No findings." in report("text", PROVED)
    assert len(report("github", PROVED).splitlines()) == 2


def test_a_script_cannot_close_its_fence(report):
    parsed = MarkdownIt().parse(report("markdown", PROVED))
    fences = [token.content for token in parsed if token.type == "fence"]
    assert fences[1:3] == [f"{SCRIPT}\n", "fine\n"]
    assert fences[3].endswith("No findings.\n```\n")


@pytest.mark.parametrize(
    ("proof", "words"),
    [
        ({**PROOF, "outcome": "fails_both"}, "fails both before and after"),
        ({**PROOF, "outcome": "fails_both", "old": None}, "the script fails, which"),
        ({**PROOF, "outcome": "not_reproduced"}, "passes after the change"),
        ({**PROOF, "outcome": "flaky", "new": {"exit_code": None, "output": ""}}, "fails (ran out of time)"),
        ({"outcome": "not_run", "reason": "this machine has no sandbox"}, "Reason: this machine has no sandbox."),
    ],
)
def test_any_other_outcome_reads_as_not_proved(report, proof, words):
    text = report("markdown", stored_finding(repro="./average", proof=proof))
    assert "(quote found)" in text
    assert "Not proved" in text
    assert words in text


def test_a_medium_finding_says_that_its_witness_makes_it_block(report):
    assert "blocks because a second witness would fix it first" in report("text", witnessed("fix_first"))
    assert "Blocks" not in report("text", witnessed(None))


@pytest.mark.parametrize("form", ["text", "markdown", "github"])
def test_a_pass_with_open_findings_is_not_a_clean_one(report, form):
    assert "pass with open findings" in report(form, witnessed("wrong")).lower()
    assert "open findings" not in report(form, stored_finding(status="withdrawn")).lower()


@pytest.mark.parametrize(
    ("cwe", "tags"),
    [
        ("CWE-89: SQL injection, 2 ways", ["external/cwe/cwe-089"]),
        ("1333", ["external/cwe/cwe-1333"]),
        ("cwe-22, CWE-73, CWE-22", ["external/cwe/cwe-022", "external/cwe/cwe-073"]),
        ("unknown", []),
    ],
)
def test_sarif_tags_a_weakness_as_code_scanning_reads_it(report, cwe, tags):
    vulnerability = stored_finding(cwe=cwe, exploitability="Any visitor.")
    run = json.loads(report("sarif", vulnerability, vulnerability))["runs"][0]
    result = run["results"][0]
    (rule,) = [rule for rule in run["tool"]["driver"]["rules"] if rule["id"] == result["ruleId"]]
    assert rule["properties"] == {"tags": ["security", *tags], "security-severity": "8.0"}
    assert (result["properties"]["cwe"], result["properties"]["exploitability"]) == (cwe, "Any visitor.")
    assert "Exploitability: Any visitor." in result["message"]["text"]
