"""What the tool `skill` answers."""

from copair.agents.inherited.definitions import Skill
from copair.agents.prompt import instructions
from copair.base.secrets import mask

DESCRIPTION = "Load one of the user's skills, and get its instructions."
PARAMETERS = {"name": "The skill. Any other text lists the skills."}


def loaded(skill: Skill) -> str:
    folder = skill.file.parent.resolve()
    text = skill.text.replace("${CLAUDE_SKILL_DIR}", str(folder)).replace("${CLAUDE_PLUGIN_ROOT}", str(skill.root))
    return f"{instructions(__file__, 'skill')}\nIts folder: {folder}\n\n{mask(text)}"
