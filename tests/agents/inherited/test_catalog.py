"""Which of the user's skills, subagents and servers are found."""

import json
from pathlib import Path

import pytest

from copair.agents.claude import user_files as claude_files
from copair.agents.inherited.catalog import catalog_for
from copair.agents.inherited.definitions import read_document
from copair.agents.turn import Fence, ModelChoice, Turn
from copair.base.project import repository_at
from copair.config.model import ExtraPermissions

SKILL = "---\ndescription: Helps.\n---\nDo it well.\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    monkeypatch.delenv("CODEX_HOME", raising=False)
    monkeypatch.setattr("copair.agents.codex.setup.SYSTEM_FOLDER", tmp_path / "etc")
    (tmp_path / "project").mkdir()
    return tmp_path


def write(name, text=SKILL):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def catalog(agent, kind="write"):
    permissions = ExtraPermissions(inherit_skills=True, inherit_subagents=True)
    fence = Fence(kind, Path.home() / "project", [], permissions)
    return catalog_for(Turn(ModelChoice(agent, None, "high"), fence, ""))


def test_claude_has_the_skills_of_the_user_and_of_enabled_plugins_but_not_copairs(home):
    for name in ("mine", "denied"):
        write(f".claude/skills/{name}/SKILL.md")
    write(".claude/skills/manual/SKILL.md", "---\ndisable-model-invocation: true\n---\nDeploy.\n")
    write(".claude/skills/binary/SKILL.md", "\0" * 100)
    plugins = {f"{name}@market": [{"installPath": str(home / name)}] for name in ("on", "off", "copair")}
    for name in ("on", "off", "copair"):
        write(f"{name}/skills/review/SKILL.md")
        write(f"{name}/agents/helper.md")
    write(".claude/plugins/installed_plugins.json", json.dumps({"plugins": plugins}))
    enabled = {"on@market": True, "off@market": False, "copair@market": True}
    write(".claude/settings.json", json.dumps({"enabledPlugins": enabled, "permissions": {"deny": ["Skill(denied)"]}}))
    assert list(catalog("claude").skills) == ["mine", "on:review"]
    assert list(catalog("claude").subagents) == ["general-purpose", "on:helper"]
    assert catalog("claude", "read").for_prompt() == ""


def test_codex_has_the_skills_of_the_user_and_of_enabled_plugins_but_not_copairs():
    for folder in (".agents/skills/mine", ".agents/skills/manual", ".codex/skills/off", ".codex/skills/.system/own"):
        write(f"{folder}/SKILL.md")
    write(".agents/skills/manual/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
    for name in ("on", "off", "copair"):
        write(f".codex/plugins/cache/market/{name}/1.0/skills/review/SKILL.md")
    write(".codex/roles/tester.toml", 'developer_instructions = "Test."')
    write(".codex/agents/broken.toml", "not TOML")
    config = """
        skills.config = [{ name = "off", enabled = false }]
        plugins = { "on@market" = { enabled = true }, "off@market" = { enabled = false }, "copair@market" = {} }
        agents = { max_threads = 2, tester = { description = "Tests.", config_file = "roles/tester.toml" } }
    """
    write(".codex/config.toml", config)
    assert list(catalog("codex").skills) == ["mine", "on:review"]
    assert list(catalog("codex").subagents) == ["general-purpose", "tester"]


def test_a_file_that_cannot_be_read_is_named_with_the_reason(home):
    binary = write(".claude/skills/binary/SKILL.md", "\0" * 100)
    dangling = write(".claude/agents/fine.md").with_name("dangling.md")
    dangling.symlink_to(home / "gone")
    assert catalog("claude").unreadable == [
        (binary, "it is not text. Save it as UTF-8."),
        (dangling, "No such file or directory"),
    ]
    write(".codex/skills/fine/SKILL.md")
    broken = write(".codex/agents/broken.toml", "not TOML")
    assert [one.file for one in catalog("codex").unreadable] == [broken]


def test_a_linked_skill_is_kept_unless_it_opens_the_home_folder_or_a_writer_could_redirect_it(home):
    skills = write(".claude/skills/README.md").parent
    dotfiles = write("dotfiles/skill/SKILL.md").parent
    (skills / "linked").symlink_to(dotfiles)
    (skills / "home").symlink_to(write("SKILL.md").parent)
    (home / "project/skill").symlink_to(dotfiles)
    (skills / "redirected").symlink_to(home / "project/skill")
    assert list(catalog("claude").skills) == ["linked"]
    assert catalog("claude").readable == [dotfiles]


@pytest.mark.parametrize(
    ("header", "may_edit"),
    [
        ("", True),
        ("tools: Read, Grep", False),
        ("tools:\n- Read\n- Edit", True),
        ('tools: ["Read", "Bash"]', True),
        ("disallowedTools: Write, Edit, Bash", False),
        ("tools: Read  # and no Edit", False),
        ("tools:\n  - Read\n  # - Write", False),
        ("tools:\n  - Read\n# for fixes\n  - Write", True),
        ("tools : Read, Grep(src/*)", False),
        ('tools: ["*"]', True),
    ],
)
def test_a_subagent_with_no_tool_that_writes_only_reads(header, may_edit):
    write(".claude/agents/one.md", f"---\ndescription: Helps.\n{header}\n---\nHelp.\n")
    assert catalog("claude").subagents["one"].may_edit is may_edit


def test_front_matter_may_be_quoted_folded_or_nested():
    text = '---\r\nname: "a"\ndescription: >-\n  Use it: now\n\n  or later.\nmeta:\n  name: b\n---\nBody\n'
    fields, body = read_document(write("skill.md", text.replace("\n", "\r\n")), unreadable=[])
    assert fields["name"] == "a"
    assert fields["description"] == "Use it: now or later."
    assert body == "Body\n"


def test_claude_has_the_users_servers_and_those_that_they_added_for_this_project(home):
    server = {"type": "http", "url": "https://example.invalid/"}
    projects = {
        str(home / "project"): {"mcpServers": {"local": server}, "disabledMcpServers": ["off"]},
        str(home / "other"): {"mcpServers": {"other": server}},
    }
    servers = dict.fromkeys(("user", "off", "copair"), server)
    write(".claude.json", json.dumps({"mcpServers": servers, "projects": projects}))
    assert claude_files.mcp_servers(repository_at(home / "project"), home) == {"user": server, "local": server}


@pytest.mark.parametrize("value", ["True", "yes", "true  # it deploys", '"true"'])
def test_a_skill_for_the_user_alone_is_left_out_however_that_is_spelled(value):
    write(".claude/skills/deploy/SKILL.md", f"---\ndisable-model-invocation: {value}\n---\nDeploy.\n")
    assert not catalog("claude").skills


def test_a_comment_is_no_part_of_a_subagents_model():
    write(".claude/agents/one.md", "---\ndescription: 'Knows C# and #3'\nmodel: haiku  # cheap\n---\nHelp.\n")
    subagent = catalog("claude").subagents["one"]
    assert subagent.model == "haiku"
    assert subagent.description == "Knows C# and #3"
