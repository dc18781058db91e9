"""Which agent wrote which version of a file, so that the other one reviews it."""

from collections import Counter

from msgspec import Struct

from copair.base import records
from copair.base.project import Project
from copair.config.model import AgentName
from copair.git.change import Entry

FILE = "authors-v1.jsonl"


class _Work(Struct):
    agent: AgentName
    versions: list[str]


def record(project: Project, agent: AgentName, entries: list[Entry]) -> None:
    if entries:
        records.append(project.state / FILE, _Work(agent, [_version(entry) for entry in entries]))


def author_of(project: Project, entries: list[Entry]) -> AgentName | None:
    """The agent that wrote at least half of these files, as they now are."""
    work = records.read_lines(project.state / FILE, _Work)[0]
    written = {version: done.agent for done in work for version in done.versions}
    shares = Counter(written[version] for entry in entries if written and (version := _version(entry)) in written)
    return next((agent for agent, files in shares.most_common(1) if 2 * files >= len(entries)), None)


def _version(entry: Entry) -> str:
    return records.digest([ascii(entry.path), entry.new and entry.new.object_id])[:16]
