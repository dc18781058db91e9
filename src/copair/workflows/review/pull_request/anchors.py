"""Places a finding in GitHub's diff. One comment outside the hunks would make GitHub reject the whole review."""

import re

from copair.web.github.model import Anchor, DiffSide, File
from copair.workflows.review.findings import Finding

_HUNK_HEADER = re.compile(r"(?m)^@@ -(?P<old>\d+)(?:,(?P<old_size>\d+))? \+(?P<new>\d+)(?:,(?P<new_size>\d+))? @@")


def anchor_for(finding: Finding, files: list[File]) -> Anchor | None:
    """Return those of a finding's lines that lie in one hunk, or None if it is outside the diff."""
    if not finding.is_confirmed:  # its lines are only a model's word
        return None
    side: DiffSide = "LEFT" if finding.side == "old" else "RIGHT"
    for file in files:
        if _name_on(side, file) != finding.file:
            continue
        for hunk in _HUNK_HEADER.finditer(file.patch):
            start, size = int(hunk[finding.side]), int(hunk[f"{finding.side}_size"] or 1)
            first, last = max(finding.line_start, start), min(finding.line_end, start + size - 1)
            if first == last:
                return Anchor(file.filename, side, last)
            if first < last:
                return Anchor(file.filename, side, last, start_side=side, start_line=first)
    return None


def _name_on(side: DiffSide, file: File) -> str:
    if side == "LEFT" and file.previous_filename:
        return file.previous_filename
    return file.filename
