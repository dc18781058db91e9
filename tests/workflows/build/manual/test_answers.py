import pytest

from copair.workflows.build.manual.answers import answers_in
from tests.workflows.build.helpers import finding, ledger_with

MINOR = finding(severity="low", title="A needless name", quote="total = sum(values)")


@pytest.mark.parametrize(
    ("text", "is_edited", "expected"),
    [
        ("", False, []),
        ("Added a guard.", True, []),
        ("F1: added a guard.", True, []),
        ("F1 fixed nothing, so I kept it.", True, []),
        ("F9 rebutted: there is no such finding.", False, []),
        ("The caller checks that.", False, [("F1", "rebutted", "The caller checks that.")]),
        ("F2 cannot happen.", False, [("F2", "rebutted", "cannot happen.")]),
        ("**F1** rebutted: `f` checks.", True, [("F1", "rebutted", "`f` checks.")]),
        ("1. **F1 rebutted:** no.", True, [("F1", "rebutted", "no.")]),
        ("`F1 rebutted:` no.", True, [("F1", "rebutted", "no.")]),
        ("### F2: deferred\nLater.", True, [("F2", "deferred", "Later.")]),
        ("\u2022 F1 - Rebutted \u2014 no.", True, [("F1", "rebutted", "no.")]),
        ("F1 (fixed): a guard.", False, [("F1", "fixed", "a guard.")]),
        ("f1: Fixed", True, [("F1", "fixed", "No reason was given.")]),
        (
            "Done.\n- F1 rebutted: see\napp.py, as for F2.\n- F2 deferred: later",
            True,
            [("F1", "rebutted", "see\napp.py, as for F2."), ("F2", "deferred", "later")],
        ),
        ("F1 fixed: a guard. F2 rebutted: no.", True, [("F1", "fixed", "a guard."), ("F2", "rebutted", "no.")]),
    ],
)
def test_a_reply_answers_the_findings_that_it_names(text, is_edited, expected):
    answers = answers_in(text, ledger_with(finding(), MINOR), is_edited=is_edited)
    assert [(answer.finding, answer.action, answer.reason) for answer in answers] == expected
