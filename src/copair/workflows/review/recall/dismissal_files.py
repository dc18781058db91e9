"""Keeps dismissals: the user's own in the project's state folder, and shared ones in a file of the repository."""

from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from copair.base import records
from copair.base.errors import Refused
from copair.base.homes import private_folder
from copair.base.project import Project
from copair.base.text import read_text
from copair.config.model import AgentName, Severity
from copair.config.project_files import ProjectFiles
from copair.workflows.review.findings import QUOTE_IS_GONE, Dismissal, Excerpt, Finding
from copair.workspace.sides import Side

SHARED_FILE = ".copair-dismissed.json"
FORMAT = 1


class Entry(Struct, frozen=True):
    """A dismissal, with as much of its finding as it takes to recognise that again."""

    id: str
    reason: str
    by: str
    day: str
    file: str
    side: Side
    line_start: int
    quote: str
    severity: Severity
    title: str
    scenario: str
    reviewer: AgentName
    excerpt: Excerpt | None = None
    """The lines round the quote, which tell it from a copy elsewhere in the file."""
    quote_is_gone: bool = False
    """Whether the quoted code had changed already, and the finding was still open."""
    job: str = ""
    format: int = FORMAT

    @classmethod
    def of(cls, finding: Finding, *, reason: str, by: str, day: str, job: str) -> "Entry":
        identity = records.digest([finding.file, finding.side, finding.excerpt, finding.quote, finding.title])[:7]
        fields = {"id": f"D{identity}", "reason": reason, "by": by, "day": day, "job": job, "reviewer": finding.by[0]}
        return msgspec.convert(asdict(finding) | fields | {"quote_is_gone": finding.quote_is_gone}, cls)

    def as_finding(self, shared: bool) -> Finding:
        return Finding(
            severity=self.severity,
            title=self.title,
            file=self.file,
            side=self.side,
            line_start=self.line_start,
            line_end=self.line_start,
            quote=self.quote,
            scenario=self.scenario,
            fix="",
            preexisting=False,
            status="verified",
            by=[self.reviewer],
            note=QUOTE_IS_GONE if self.quote_is_gone else None,
            excerpt=self.excerpt,
            dismissal=Dismissal(self.id, self.reason, self.by, shared),
        )


def in_force(project: Project, base: ProjectFiles, changed: list[str]) -> tuple[list[Finding], list[str]]:
    """Return the user's own dismissals and the base's shared ones, with any notices."""
    notices = []
    if SHARED_FILE in changed:
        notices.append(f"The change edits {SHARED_FILE}. Shared dismissals were taken from the base.")
    try:
        shared = _parse(base.read(SHARED_FILE))
    except Refused as mistake:
        shared = []
        notices.append(f"{mistake.message} No shared dismissal was honoured.")
    return own_and(project, [entry.as_finding(shared=True) for entry in shared]), notices


def own_and(project: Project, shared: list[Finding]) -> list[Finding]:
    """Return the user's own dismissed findings and the shared ones. One that is both counts once, as shared."""
    findings = [*(entry.as_finding(shared=False) for entry in own(project)), *shared]
    by_id = {finding.dismissal.id: finding for finding in findings if finding.dismissal}
    return list(by_id.values())


def own(project: Project) -> list[Entry]:
    entries = [records.read_optional(file, Entry) for file in _own_folder(project).glob("D*.json")]
    return sorted(filter(None, entries), key=lambda entry: (entry.day, entry.id))


def shared_on_disk(project: Project) -> list[Entry]:
    file = project.root / SHARED_FILE
    if file.is_symlink():
        raise Refused(f"{SHARED_FILE} is a link. Replace it with a file.")
    if not file.exists():
        return []
    return _parse(read_text(file))


def add(project: Project, entry: Entry, share: bool) -> None:
    if share:
        others = [other for other in shared_on_disk(project) if other.id != entry.id]
        _write_shared(project, [*others, msgspec.structs.replace(entry, job="")])
    records.write(private_folder(_own_folder(project)) / f"{entry.id}.json", entry)


def remove(project: Project, dismissal_id: str) -> bool:
    """Remove a dismissal, and return whether the shared file had it."""
    shared = shared_on_disk(project)
    kept = [entry for entry in shared if entry.id != dismissal_id]
    if kept != shared:
        _write_shared(project, kept)
    for entry in own(project):
        if entry.id == dismissal_id:
            (_own_folder(project) / f"{entry.id}.json").unlink(missing_ok=True)
    return kept != shared


def _own_folder(project: Project) -> Path:
    return project.state / "dismissed"


def _parse(text: str | None) -> list[Entry]:
    if not text or not text.strip():
        return []
    try:
        entries = msgspec.json.decode(text, type=list[Entry])
    except msgspec.DecodeError as error:
        raise Refused(f"{SHARED_FILE} cannot be read: {error}.") from error
    if any(entry.format > FORMAT for entry in entries):
        raise Refused(f"{SHARED_FILE} was written by a newer copair. Upgrade to read it.")
    return entries


def _write_shared(project: Project, entries: list[Entry]) -> None:
    """Write the entries by file, so that those which two branches add seldom conflict."""
    in_order = sorted(entries, key=lambda entry: (entry.file, entry.id))
    text = msgspec.json.format(msgspec.json.encode(in_order), indent=2) + b"\n"
    file = project.root / SHARED_FILE
    file.touch()  # with the mode of the user's other files
    records.write_bytes(file, text)
