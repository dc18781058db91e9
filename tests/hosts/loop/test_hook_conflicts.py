"""Other Stop hooks that drive the same law."""

import json

from tests.hosts.loop.helpers import law, start


def test_another_hook_on_the_same_law_gets_a_warning(world):
    law(world)
    world.write(".claude/hooks/again.sh", "cat .claude/work-loop.local.md")
    hook = {"type": "command", "command": 'bash "$CLAUDE_PROJECT_DIR"/.claude/hooks/again.sh'}
    world.write(".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    assert "Another Stop hook" in start(world).err
