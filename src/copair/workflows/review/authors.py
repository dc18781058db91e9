"""Records which agent wrote which version of a file, so that the other one reviews it."""

from collections import Counter

from msgspec import Struct

from copair.base import records
from copair.base.project import Project
from copair.config.model import AgentName
from copair.git.change import ChangedFile

FILE = "authors-v1.jsonl"


class _Authorship(Struct):
    agent: AgentName
    versions: list[str]


def record(project: Project, agent: AgentName, entries: list[ChangedFile]) -> None:
    if entries:
        records.append(project.state / FILE, _Authorship(agent, [_version(entry) for entry in entries]))


def author_of(project: Project, entries: list[ChangedFile]) -> AgentName | None:
    """Return the agent that wrote at least half of these files, as they now are."""
    history = records.read_lines(project.state / FILE, _Authorship)[0]
    if not history:
        return None
    author_by_version = {version: authorship.agent for authorship in history for version in authorship.versions}
    file_counts = Counter(author_by_version.get(_version(entry)) for entry in entries)
    for agent, files in file_counts.most_common():
        if agent and files >= len(entries) / 2:
            return agent
    return None


def _version(entry: ChangedFile) -> str:
    return records.digest([ascii(entry.path), entry.new and entry.new.object_id])[:16]
