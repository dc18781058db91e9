"""A plan as a Markdown file, and the record of those that the user has approved."""

import posixpath
import re
from collections.abc import Container
from itertools import count
from pathlib import Path

from copair.base import records
from copair.base.project import Project, private_folder
from copair.workflows.build.model import Plan


def as_markdown(plan: Plan) -> str:
    has_heading = plan.approach.startswith(("# ", "---\n"))  # a document that the user brought
    sections = [
        "" if has_heading else f"# {plan.title}",
        plan.approach,
        "## Steps\n\n" + "\n".join(f"{number}. {step}" for number, step in enumerate(plan.steps, 1)),
        "## Scope\n\n" + "\n".join(f"- `{pattern}`" for pattern in plan.scope),
        f"## How success is checked\n\n{plan.success}",
        "## Risk\n\nThis touches migrations, auth, secrets, deployment or architecture." if plan.risky else "",
        "## Questions\n\n" + "\n".join(f"- {question}" for question in plan.questions) if plan.questions else "",
    ]
    return "\n\n".join(section.strip() for section in sections if section.strip()) + "\n"


def free_path(folder: str, day: str, title: str, taken: Container[str]) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", title.lower()))[:50].rstrip("-") or "plan"
    paths = (posixpath.normpath(f"{folder}/{day}-{slug}{f'-{n}' if n > 1 else ''}.md") for n in count(1))
    return next(path for path in paths if path not in taken)


def remember_approved(project: Project, plan: Plan) -> None:
    records.write(_file(project, as_markdown(plan)), plan)


def find_approved(project: Project, text: str) -> Plan | None:
    """The plan that has exactly this text. One that has been edited needs a new review."""
    return records.read_optional(_file(project, text), Plan)


def _file(project: Project, text: str) -> Path:
    return private_folder(project.state / "plans-v1") / records.digest(text.split())
