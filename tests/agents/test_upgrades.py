import pytest

from copair.agents import upgrades

CLAUDE, CODEX = "@anthropic-ai/claude-code", "@openai/codex"


@pytest.mark.parametrize(
    ("agent", "target", "command"),
    [
        ("claude", ".local/share/claude/versions/2.1.1", "claude update"),
        ("claude", "homebrew/Caskroom/claude-code@latest/2.1.1/claude", "brew upgrade --cask claude-code@latest"),
        ("claude", f"homebrew/Cellar/node/22.1/lib/node_modules/{CLAUDE}/cli.js", f"npm install -g {CLAUDE}@latest"),
        ("codex", "homebrew/Cellar/codex/0.1.0/bin/codex", "brew upgrade codex"),
        ("codex", ".codex/packages/standalone/current/bin/codex", "codex update"),
        ("codex", f".nvm/versions/node/v22/lib/node_modules/{CODEX}/bin/codex.js", f"npm install -g {CODEX}@latest"),
        ("codex", f".bun/install/global/node_modules/{CODEX}/bin/codex.js", f"bun add -g {CODEX}@latest"),
        ("codex", ".local/share/pnpm/codex", f"pnpm add -g {CODEX}@latest"),
        ("codex", ".volta/bin/volta-shim", f"volta install {CODEX}@latest"),
    ],
)
def test_the_advice_names_the_tool_that_installed_the_cli(tmp_path, agent, target, command):
    (tmp_path / agent).symlink_to(target)
    assert upgrades.advice(agent, str(tmp_path / agent)) == f"Run `{command}`."


@pytest.mark.parametrize(
    ("path", "version", "advice"),
    [
        ("/x/claude", None, "Upgrade /x/claude with the tool that installed it."),
        ("/x/claude/versions/2.1.9", "2.1.1", "Run `claude install 2.1.1`."),
        ("/x/Caskroom/claude-code/2/claude", "2.1.1", "Replace /x/Caskroom/claude-code/2/claude with version 2.1.1."),
    ],
)
def test_no_command_is_named_that_could_not_do_it(path, version, advice):
    assert upgrades.advice("claude", path, version) == advice
