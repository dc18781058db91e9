"""What a writer is told about its sandbox and its checks."""

from copair.agents.claude import setup as claude_setup
from copair.agents.prompt import Material, instructions
from copair.base.project import Project
from copair.base.secrets import mask
from copair.config import guidance
from copair.config.model import ExtraPermissions
from copair.workspace.check_options import JobChecks


def tools_for_prompt(permissions: ExtraPermissions, in_workspace: bool) -> str:
    paragraphs = []
    if not permissions.unrestricted:
        paragraphs.append(instructions(__file__, "commands"))
    if in_workspace:
        paragraphs.append(instructions(__file__, "workspace"))
    elif not permissions.unrestricted:
        paragraphs.append(instructions(__file__, "checkout"))
    return "\n".join(paragraphs)


def commands_for_prompt(checks: JobChecks) -> Material:
    where = f"in the folder {checks.folder}/" if checks.folder else "at the top of the project"
    lines = []
    for command in checks.commands:
        if mask(command) in checks.tolerated:
            lines.append(f"{command}  # this failed before any edit, and need not pass")
        else:
            lines.append(command)
    return Material("checks", "\n".join(lines), f"These checks will be run on the work, {where}, and must pass:")


def folder_for_prompt(folder: str) -> Material:
    return Material("folder", folder, "The user gave this task in the following folder, so their paths start there:")


def law_for_prompt(law: str) -> Material:
    introduction = "The session that hands you this works under this law. Keep to what it says of the work itself:"
    return Material("law", law, introduction)


def writer_guidance(project: Project, scope: list[str]) -> guidance.Guidance:
    return guidance.for_writer(project.root, scope, claude_setup.home().absolute())
