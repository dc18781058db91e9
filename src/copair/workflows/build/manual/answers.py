"""Reads a manual implementer's answers to the findings from the text of its reply."""

import re
from typing import Literal

from copair.workflows.build.ledger import Ledger
from copair.workflows.build.replies import FindingAnswer

_Action = Literal["fixed", "rebutted", "deferred"]
_ACTIONS: dict[str, _Action] = {"fixed": "fixed", "rebutted": "rebutted", "deferred": "deferred"}
_MARKUP = r"[*`]*"
_DASHES = r"\u2013\u2014-"
# An id at the start of a line or a sentence, perhaps in Markdown's list, heading, emphasis or code.
_ID = rf"(?:^[#\u2022*` \t-]*|(?<=[.;] ){_MARKUP})(?P<id>F\d+)\b{_MARKUP}[: \t{_DASHES}]*"
# An action needs its punctuation: "F1 fixed nothing" has none.
_ACTION = rf"[*`(]*(?P<action>{'|'.join(_ACTIONS)})[*`) \t]*(?:[:.,;{_DASHES}]|$){_MARKUP}"
_ANSWER_START = re.compile(rf"(?im){_ID}(?:{_ACTION})?")


def answers_in(text: str, ledger: Ledger, *, is_edited: bool) -> list[FindingAnswer]:
    """Return the answers that read like "F1 rebutted: the caller checks that".

    Without edits, any words are a rebuttal: of the finding that they begin with, or else of all that block.
    """
    open_ids = {finding.id for finding in ledger.open()}
    starts = list(_ANSWER_START.finditer(text))
    if text and not starts and not is_edited:
        return [FindingAnswer(finding.id, "rebutted", text) for finding in ledger.blocking()]
    ends = [*(start.start() for start in starts), len(text)][1:]
    answers = []
    for start, end in zip(starts, ends, strict=True):
        finding_id = start["id"].upper()
        if finding_id not in open_ids:
            continue
        reason = text[start.end() : end].strip() or "No reason was given."
        if start["action"]:
            answers.append(FindingAnswer(finding_id, _ACTIONS[start["action"].casefold()], reason))
        elif not is_edited:
            answers.append(FindingAnswer(finding_id, "rebutted", reason))
    return answers
