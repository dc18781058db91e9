"""Skills and subagents, and the Markdown files that define them."""

from pathlib import Path
from typing import NamedTuple

from copair.base import front_matter
from copair.base.errors import Refused
from copair.base.text import read_text

OWN_PLUGIN = "copair"


class Source(NamedTuple):
    """A folder that has skills or subagents: one of the user's own, or a plugin's."""

    folder: Path
    plugin: str = ""

    def qualified(self, name: str) -> str:
        if self.plugin:
            return f"{self.plugin}:{name}"
        return name


class Document(NamedTuple):
    fields: dict[str, str]
    """The top-level values of the front matter, each as one line of text. The keys are in lower case."""
    body: str


class Skill(NamedTuple):
    name: str
    description: str
    text: str
    file: Path
    root: Path
    """The folder that holds what the skill may need: its own, or its plugin's."""


class Subagent(NamedTuple):
    name: str
    description: str
    instructions: str = ""
    file: Path | None = None
    model: str | None = None
    """None for the writer's own."""
    effort: str | None = None
    may_edit: bool = True


class Unreadable(NamedTuple):
    """A file that is left out. One broken skill must not stop every job."""

    file: Path
    reason: str

    @property
    def notice(self) -> str:
        return f"The writer did not get {self.file}, which cannot be read: {self.reason.rstrip('.')}."


def skills_in(source: Source, unreadable: list[Unreadable]) -> list[Skill]:
    """Return the skills in a source that a model may choose by itself. Add those that are broken to `unreadable`."""
    folder = source.folder / "skills"
    skills = []
    for file in sorted([*folder.glob("[!.]*/SKILL.md"), *folder.glob("[!.]*/[!.]*/SKILL.md")]):
        fields, body = read_document(file, unreadable)
        if not body.strip() or fields.get("disable-model-invocation", "").lower() in ("true", "yes"):
            continue
        root = source.folder if source.plugin else file.parent
        name = source.qualified(fields.get("name") or file.parent.name)
        skills.append(Skill(name, fields.get("description", ""), text=body, file=file, root=root.resolve()))
    return skills


def read_document(file: Path, unreadable: list[Unreadable]) -> Document:
    text = text_if_readable(file, unreadable)
    fields, body, _ = front_matter.split(text)
    return Document({key: " ".join(values) for key, values in fields.items()}, body.lstrip("\n"))


def text_if_readable(file: Path, unreadable: list[Unreadable]) -> str:
    """Return a file's text. If it cannot be read, add it to `unreadable` and return ""."""
    try:
        return read_text(file)
    except OSError as error:
        unreadable.append(Unreadable(file, error.strerror or str(error)))
    except Refused as refused:
        unreadable.append(Unreadable(file, refused.message.replace(str(file), "it")))
    return ""
