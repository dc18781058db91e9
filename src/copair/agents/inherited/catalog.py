"""The skills and subagents that one turn is offered."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol, assert_never

from copair.agents import drivers
from copair.agents.inherited.definitions import Skill, Subagent, Unreadable
from copair.agents.prompt import Material, compose, instructions
from copair.agents.turn import Turn
from copair.base.text import one_line
from copair.config.model import AgentName
from copair.sandbox import defaults
from copair.sandbox.policy import links_on_the_way

MAX_DESCRIPTION_CHARACTERS = 500
GENERAL_PURPOSE = Subagent("general-purpose", "Does any task, with the same tools as you.")


class _UserFiles(Protocol):
    """The module `user_files` in each agent's package."""

    def skills(self, unreadable: list[Unreadable]) -> list[Skill]: ...

    def subagents(self, unreadable: list[Unreadable]) -> list[Subagent]: ...


@dataclass(frozen=True)
class Catalog:
    skills: dict[str, Skill] = field(default_factory=dict)
    subagents: dict[str, Subagent] = field(default_factory=dict)
    readable: list[Path] = field(default_factory=list)
    """The skills' folders, which the turn's commands can read."""
    unreadable: list[Unreadable] = field(default_factory=list)

    @cached_property
    def hidden(self) -> list[Path]:
        """The secret files in those folders, and their `.git`, in which a remote's address can hold a token."""
        secret = [file for root in self.readable for file in defaults.secret_files_in(root, skip_dependencies=True)]
        return [*secret, *(root / ".git" for root in self.readable)]

    def for_prompt(self) -> str:
        if not (self.skills or self.subagents):
            return ""
        return compose(
            instructions(__file__, "catalog"),
            Material("skills", listing(self.skills), "These can be loaded with its tool `skill`:"),
            Material("subagents", listing(self.subagents), "These can be given a task with its tool `subagent`:"),
        )


def catalog_for(turn: Turn) -> Catalog:
    fence = turn.fence
    skills: list[Skill] = []
    subagents: list[Subagent] = []
    unreadable: list[Unreadable] = []
    if fence.inherits and fence.permissions.inherit_skills:
        skills = _user_files(turn.model_choice.agent).skills(unreadable)
        skills = [skill for skill in skills if _is_safe_to_open(skill, turn)]
    if fence.inherits and fence.permissions.inherit_subagents:
        found = _user_files(turn.model_choice.agent).subagents(unreadable)
        subagents = [GENERAL_PURPOSE, *(one for one in found if one.file and not _model_may_redirect(one.file, turn))]
    return Catalog(
        skills={skill.name: skill for skill in skills},
        subagents={subagent.name: subagent for subagent in subagents},
        readable=sorted({skill.root for skill in skills if not skill.root.is_relative_to(fence.folder)}),
        unreadable=unreadable,
    )


def listing(entries: dict[str, Skill] | dict[str, Subagent]) -> str:
    lines = [f"{name}: {one_line(entry.description, MAX_DESCRIPTION_CHARACTERS)}" for name, entry in entries.items()]
    return "\n".join(lines)


def _user_files(name: AgentName) -> _UserFiles:
    match name:
        case "claude":
            from copair.agents.claude import user_files as claude_files

            return claude_files
        case "codex":
            from copair.agents.codex import user_files as codex_files

            return codex_files
        case _:
            assert_never(name)


def _is_safe_to_open(skill: Skill, turn: Turn) -> bool:
    """Tell whether a skill's folder can be opened to commands. A link may lead to one that holds a sign-in."""
    private = (Path.home(), drivers.agent(turn.model_choice.agent).home())
    if any(folder.resolve().is_relative_to(skill.root) for folder in private):
        return False
    return not _model_may_redirect(skill.file, turn)


def _model_may_redirect(file: Path, turn: Turn) -> bool:
    """Tell whether the way to a file has a link inside the project, which a writer could point at any other file."""
    folders = [turn.fence.folder]
    if turn.project:
        folders.append(turn.project.root)
    links = links_on_the_way(file.absolute())
    return any(link.path.is_relative_to(os.path.realpath(folder)) for link in links for folder in folders)
