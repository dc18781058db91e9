"""Checks each claim against the files as the reviewer saw them."""

import posixpath
from pathlib import Path

import msgspec
from msgspec import Struct

from copair.base.secrets import is_secret_file, mask
from copair.base.text import decode, split_lines
from copair.config.model import AgentName
from copair.git.frozen import real_name
from copair.git.store import Blobs, Store
from copair.workflows.review.findings import Claim, Excerpt, Finding
from copair.workflows.review.quotes import holds_a_word, nearest_match

CONTEXT_LINES = 2
MAX_EXCERPT_LINES = 16
MAX_EXCERPT_WIDTH = 400

Span = tuple[int, int]


class Touched(Struct, frozen=True):
    """What a change did to one file. A span is its first and last line, counted from 1."""

    old_path: str | None
    old_object: str | None
    new_object: str | None
    removed: list[Span]
    added: list[Span]


class Evidence(Struct, frozen=True):
    base_tree: str
    tree: str
    touched: dict[str, Touched]
    withheld: list[str]
    whole_files: bool
    """Whole files are under review, so nothing counts as pre-existing."""


def verify(store: Store, evidence: Evidence, claims: list[Claim], by: AgentName, folder: Path) -> list[Finding]:
    """`folder` is where the reviewer worked, in case it gave absolute paths."""
    if not claims:
        return []
    with store.blobs() as blobs:
        return [_verify(blobs, evidence, claim, by, folder) for claim in claims]


def _verify(blobs: Blobs, evidence: Evidence, claim: Claim, by: AgentName, folder: Path) -> Finding:
    path, touched = _locate(evidence, posixpath.normpath(claim.file.removeprefix(f"{folder}/")), claim.side == "old")
    first = max(claim.line_start, 1)
    finding = msgspec.structs.replace(
        Finding.unverified(claim, by),
        file=path,
        line_start=first,
        line_end=max(claim.line_end, first),
        preexisting=claim.preexisting and not evidence.whole_files,
    )
    version = "before the change" if claim.side == "old" else "under review"
    if not holds_a_word(claim.quote):
        return msgspec.structs.replace(finding, note="the quote holds no word")
    lines = _lines(blobs, evidence, path, touched, claim.side == "old")
    if lines is None:
        return msgspec.structs.replace(finding, note=f"there is no such file in the code {version}")
    if not (span := nearest_match(lines, claim.quote, first)):
        return msgspec.structs.replace(finding, note=f"the quote is not in that file {version}")
    changed = (touched.removed if claim.side == "old" else touched.added) if touched else []
    return msgspec.structs.replace(
        finding,
        status="verified",
        line_start=span[0],
        line_end=span[1],
        preexisting=finding.preexisting and not any(start <= span[1] and span[0] <= end for start, end in changed),
        excerpt=_excerpt(lines, span),
    )


def _locate(evidence: Evidence, path: str, old_side: bool) -> tuple[str, Touched | None]:
    """The file's real name on that side. A renamed file answers to both of its names."""
    if path not in evidence.touched:
        path = real_name(path)
    if old_side:
        for touched in evidence.touched.values():
            if touched.old_path == path:
                return path, touched
    found = evidence.touched.get(path)
    return (found.old_path or path if old_side and found else path), found


def _lines(blobs: Blobs, evidence: Evidence, path: str, touched: Touched | None, old_side: bool) -> list[str] | None:
    if touched:
        object_id = touched.old_object if old_side else touched.new_object
        blob = blobs.read(object_id) if object_id else None
    elif path.partition("/")[0] in ("", "..") or is_secret_file(path) or path in evidence.withheld:
        blob = None
    else:
        blob = blobs.read_path(evidence.base_tree if old_side else evidence.tree, path)
    return None if blob is None or blob.too_large else split_lines(mask(decode(blob.data)))


def _excerpt(lines: list[str], span: Span) -> Excerpt:
    first = max(span[0] - CONTEXT_LINES, 1)
    shown = lines[first - 1 : span[1] + CONTEXT_LINES][:MAX_EXCERPT_LINES]
    return Excerpt(first, [line[:MAX_EXCERPT_WIDTH] for line in shown])
