"""A plan as a Markdown file, and the record of those that the user has approved."""

import posixpath
import re
from collections.abc import Container
from pathlib import Path

from copair.base import records
from copair.base.homes import private_folder
from copair.base.project import Project
from copair.workflows.build.model import Plan

MAX_SLUG_CHARACTERS = 50


def as_markdown(plan: Plan) -> str:
    sections = []
    has_heading = plan.approach.startswith(("# ", "---\n"))  # A document that the user brought may have its own.
    if not has_heading:
        sections.append(f"# {plan.title}")
    sections += [
        plan.approach,
        "## Steps\n\n" + "\n".join(f"{number}. {step}" for number, step in enumerate(plan.steps, 1)),
        "## Scope\n\n" + "\n".join(f"- `{pattern}`" for pattern in plan.scope),
        f"## How success is checked\n\n{plan.success}",
    ]
    if plan.risky:
        sections.append("## Risk\n\nThis touches migrations, auth, secrets, deployment or architecture.")
    if plan.questions:
        sections.append("## Questions\n\n" + "\n".join(f"- {question}" for question in plan.questions))
    return "\n\n".join(section.strip() for section in sections if section.strip()) + "\n"


def free_path(folder: str, day: str, title: str, taken: Container[str]) -> str:
    """Return a path such as docs/plans/2026-01-31-add-a-limit.md, with a number added if that one is taken."""
    words = re.findall(r"[^\W_]+", title.lower())
    slug = "-".join(words)[:MAX_SLUG_CHARACTERS].rstrip("-") or "plan"
    stem = posixpath.normpath(f"{folder}/{day}-{slug}")
    path = f"{stem}.md"
    number = 1
    while path in taken:
        number += 1
        path = f"{stem}-{number}.md"
    return path


def remember_approved(project: Project, plan: Plan) -> None:
    records.write(_record_file(project, as_markdown(plan)), plan)


def find_approved(project: Project, text: str) -> Plan | None:
    """Return the approved plan with this text, white space aside. One that was edited needs a new review."""
    return records.read_optional(_record_file(project, text), Plan)


def _record_file(project: Project, text: str) -> Path:
    return private_folder(project.state / "plans-v1") / records.digest(text.split())
