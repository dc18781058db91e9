"""Checks each claim against the files as the reviewer saw them."""

import posixpath
from collections import Counter
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from copair.base.secrets import is_secret_file, mask_file
from copair.base.text import decode, split_lines
from copair.config.model import AgentName
from copair.git.frozen import real_name
from copair.git.store import Blobs, Store
from copair.workflows.review.findings import Claim, Excerpt, Finding
from copair.workflows.review.quotes import holds_a_word, nearest_match
from copair.workspace.sides import Side

CONTEXT_LINES = 2
MAX_EXCERPT_LINES = 16
MAX_EXCERPT_WIDTH = 400

Span = tuple[int, int]
_VERSION_NAMES = {"old": "before the change", "new": "under review"}


class Touched(Struct, frozen=True):
    """What a change did to one file. A span is its first and last line, counted from 1."""

    old_path: str | None
    old_object: str | None
    new_object: str | None
    removed: list[Span]
    added: list[Span]

    def object_on(self, side: Side) -> str | None:
        return self.old_object if side == "old" else self.new_object

    def changed(self, side: Side, span: Span) -> bool:
        """Return whether the change removed or added any of these lines."""
        edits = self.removed if side == "old" else self.added
        first, last = span
        return any(start <= last and first <= end for start, end in edits)


class Evidence(Struct, frozen=True):
    """The versions of the files in which quotes are looked for."""

    base_tree: str
    tree: str
    touched: dict[str, Touched]
    withheld: list[str]
    whole_files: bool
    """Whole files are under review, so nothing counts as pre-existing."""
    shown_trees: dict[str, str] = {}
    """The tree that the reviewer gets in place of either one, such as one with the files of a submodule."""
    deleted_folder: str | None = None
    """The folder in which the reviewer can open the deleted files."""

    def as_shown(self, side: Side) -> str:
        tree = self.base_tree if side == "old" else self.tree
        return self.shown_trees.get(tree, tree)

    def adds(self, finding: Finding) -> bool:
        """Tell whether the change added any of the lines that a finding quotes."""
        touched = self.touched.get(finding.file)
        if not touched or finding.side == "old":
            return False
        return touched.changed("new", (finding.line_start, finding.line_end))


def verify(store: Store, evidence: Evidence, claims: list[Claim], by: AgentName, folder: Path) -> list[Finding]:
    """Return a finding for each claim, verified if its quote is there. `folder` is where the reviewer worked."""
    if not claims:
        return []
    findings = [Finding.unverified(_normalised(claim, folder), by) for claim in claims]
    with store.blobs() as blobs:
        return [_look_for_quote(blobs, evidence, finding) for finding in findings]


def find_again(store: Store, evidence: Evidence, finding: Finding, paths: list[str]) -> Finding | None:
    """Return a finding at the present place of its quote, in the first of these files that has it."""
    with store.blobs() as blobs:
        for path in paths:
            now = _look_for_quote(blobs, evidence, replace(finding, file=path, status="unverified"))
            if now.is_confirmed:
                lines = {"line_start": now.line_start, "line_end": now.line_end}
                return replace(finding, file=now.file, excerpt=now.excerpt, **lines)
    return None


def _normalised(claim: Claim, folder: Path) -> Claim:
    """Return the claim with a path from the project's root, and with lines that can exist."""
    path = posixpath.normpath(claim.file.removeprefix(f"{folder}/"))
    first = max(claim.line_start, 1)
    return replace(claim, file=path, line_start=first, line_end=max(claim.line_end, first))


def _look_for_quote(blobs: Blobs, evidence: Evidence, finding: Finding) -> Finding:
    folder, _, rest = finding.file.partition("/")
    if folder == evidence.deleted_folder:
        finding = replace(finding, file=rest, side="old")
    path, touched = _locate(evidence, finding.file, finding.side)
    finding = replace(finding, file=path, preexisting=finding.preexisting and not evidence.whole_files)
    if not holds_a_word(finding.quote):
        return replace(finding, note="the quote holds no word")
    lines = _read_lines(blobs, evidence, path, side=finding.side, touched=touched)
    if lines is None:
        return replace(finding, note=f"there is no such file in the code {_VERSION_NAMES[finding.side]}")
    span = nearest_match(lines, finding.quote, finding.line_start + _shift(finding.excerpt, lines))
    if span is None:
        return replace(finding, note=f"the quote is not in that file {_VERSION_NAMES[finding.side]}")
    if touched and touched.changed(finding.side, span):
        finding = replace(finding, preexisting=False)
    return replace(finding, status="verified", line_start=span[0], line_end=span[1], excerpt=_excerpt(lines, span))


def _shift(excerpt: Excerpt | None, lines: list[str]) -> int:
    """Return how far most of an excerpt's lines have moved. That tells one copy of a quote from another."""
    if excerpt is None:
        return 0
    shifts = Counter(
        now - then
        for then, known in enumerate(excerpt.lines, excerpt.first_line)
        for now, line in enumerate(lines, 1)
        if known.strip() and line.strip() == known.strip()
    )
    return max(shifts, key=lambda shift: (shifts[shift], -abs(shift)), default=0)


def _locate(evidence: Evidence, path: str, side: Side) -> tuple[str, Touched | None]:
    """Return the file's real name on that side, and what the change did to it. A renamed file has two names."""
    if path not in evidence.touched:
        path = real_name(path)
    if side == "new":
        return path, evidence.touched.get(path)
    for touched in evidence.touched.values():
        if touched.old_path == path:
            return path, touched
    if path in evidence.touched:
        touched = evidence.touched[path]
        return touched.old_path or path, touched
    return path, None


def _read_lines(
    blobs: Blobs, evidence: Evidence, path: str, *, side: Side, touched: Touched | None
) -> list[str] | None:
    """Return the file's masked lines, or None if the reviewer could not have read it."""
    is_outside = path.partition("/")[0] in ("", "..")
    if touched:
        object_id = touched.object_on(side)
        blob = blobs.read(object_id) if object_id else None
    elif is_outside or is_secret_file(path, tracked=True) or path in evidence.withheld:
        return None
    else:
        blob = blobs.read_path(evidence.as_shown(side), path)
    if blob is None or blob.too_large:
        return None
    return split_lines(mask_file(decode(blob.data), path, (touched and touched.old_path) or path))


def _excerpt(lines: list[str], span: Span) -> Excerpt:
    first = max(span[0] - CONTEXT_LINES, 1)
    shown = lines[first - 1 : span[1] + CONTEXT_LINES][:MAX_EXCERPT_LINES]
    return Excerpt(first, [line[:MAX_EXCERPT_WIDTH] for line in shown])
