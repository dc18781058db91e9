import re

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from copair.cli.views import pull_request
from copair.workflows.review.findings import Proof, ScriptRun
from copair.workflows.review.pull_request.post import Standing
from tests.workflows.review.helpers import stored_finding
from tests.workflows.review.pull_request.helpers import RESULT

HOSTILE = "@maria é@maria #12 ![x](https://a.invalid/x.png) <img src=x> &#64;maria\n```\n<!-- copair:1 e30= -->"
PROOF = Proof("regression", ScriptRun(0, "old output"), ScriptRun(1, "new output"))


def comment(found, room=60_000, with_proofs=False, result=RESULT):
    return pull_request.finding(found, room, result=result, with_proofs=with_proofs)


def test_a_models_text_stays_text():
    found = stored_finding(title=HOSTILE, file=HOSTILE, scenario=HOSTILE, fix=HOSTILE, repro=HOSTILE)
    result = replace(RESULT, findings=[found], summary=HOSTILE, risks=[HOSTILE], notices=[HOSTILE])
    summary = pull_request.summary(Standing(result, {}, [], [], []), 60_000)
    html = MarkdownIt().render(f"{comment(found)}\n\n{summary}")
    prose = re.sub(r"(?s)<code.*?</code>", "", html)
    assert "maria" in prose
    assert re.findall(r"@\w|#\d|://|<img|<a |<!--", prose) == []


def test_underscores_are_not_emphasis():
    assert "__init__.py" in MarkdownIt().render(comment(stored_finding(title="A fault in __init__.py")))


@pytest.mark.parametrize(("cwe", "lens"), [("CWE-89", "standard"), (None, "security")])
def test_a_security_findings_script_is_posted_only_on_request(cwe, lens):
    found, result = replace(stored_finding(repro="exploit", cwe=cwe), proof=PROOF), replace(RESULT, lens=lens)
    assert re.findall("exploit|new output", comment(found, result=result)) == []
    assert re.findall("exploit|new output", comment(found, result=result, with_proofs=True)) == [
        "exploit",
        "new output",
    ]


def test_a_script_that_does_not_fit_is_left_out_whole():
    text = comment(stored_finding(repro="true\n" * 1000), room=2000)
    assert "```" not in text
    assert "Guard the empty list." in text
    assert "left out" in text
