"""What reviewers and writers are told. Reviewers read a commit and writers the disk, and both must agree."""

import subprocess
from pathlib import Path

import pytest

from copair.base.project import find_project
from copair.config import guidance
from copair.git.store import Store
from copair.workflows.review.change import trusted


def lay_out(root, files):
    """A Path stands for a link to it."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            (root / name).symlink_to(content)
        else:
            (root / name).write_bytes(content.encode())


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "project").mkdir()
    return tmp_path.resolve() / "project"


def told_reviewer(root, files, changed=("src/app.py",)):
    lay_out(root, files)
    commit = "git init -q && git add -A && git -c user.name=A -c user.email=a@example.invalid commit -qm base"
    subprocess.run(commit, shell=True, cwd=root, check=True)
    with trusted.files_of(Store.create(find_project(root), root.parent / "store"), "HEAD") as base:
        return guidance.for_reviewer(base, "", changed)


def told_writer(root, files):
    lay_out(root, files)
    return guidance.for_writer(root, ["src/app.py"], root.parent / "home/.claude")


LOADED = {
    "an import": {"CLAUDE.md": "See @docs/house.md.\n", "docs/house.md": "RULE\n"},
    "an import's import": {"CLAUDE.md": "- @docs/a.md\r\n", "docs/a.md": "@b.md#top\n", "docs/b.md": "RULE\n"},
    "an import from above": {".claude/CLAUDE.md": "@../my\\ notes.txt\n", "my notes.txt": "RULE\n"},
    "imports in a circle": {"CLAUDE.md": "@a.md\n", "a.md": "RULE @CLAUDE.md @a.md\n"},
    "an import beside a linked file": {"CLAUDE.md": Path("ai/main.md"), "ai/main.md": "@b.md\n", "ai/b.md": "RULE\n"},
    "a rule": {".claude/rules/money/cents.md": "RULE\n"},
    "a rule of a subfolder": {"src/.claude/rules/cents.md": "RULE\n"},
    "a linked rule": {".claude/rules/a.md": Path("../../docs/a.md"), "docs/a.md": "RULE\n"},
    "a linked folder of rules": {".claude/rules/team": Path("../../team"), "team/a.md": "RULE\n"},
    "rules that link to themselves": {".claude/rules/again": Path(), ".claude/rules/a.md": "RULE\n"},
    "a linked .claude": {".claude": Path(".agents"), ".agents/CLAUDE.md": "RULE\n"},
    "the rules of a linked .claude": {".claude": Path("config/ai"), "config/ai/rules/a.md": "RULE\n"},
    "a .claude outside": {".claude": Path("../shared"), "../shared/CLAUDE.md": "RULE\n"},
    "the rules of a .claude outside": {".claude": Path("../shared"), "../shared/rules/a.md": "RULE\n"},
    "an override": {"AGENTS.md": "Other.\n", "AGENTS.override.md": "RULE\n"},
    "AGENTS.md beside an empty override": {"AGENTS.md": "RULE\n", "AGENTS.override.md": ""},
    "a file and a link to it": {"AGENTS.md": "RULE\n", "CLAUDE.md": Path("AGENTS.md")},
}
NOT_LOADED = {
    "what an override replaces": {"AGENTS.md": "RULE\n", "AGENTS.override.md": "Other.\n"},
    "an import in code": {"CLAUDE.md": "`see @a.md`\n```\n@a.md\n```\n", "a.md": "RULE\n"},
    "an address": {"CLAUDE.md": "me@a.md\n", "a.md": "RULE\n"},
    "an imported secret": {"CLAUDE.md": "@.env @a.md\n", ".env": "RULE\n", "a.md": Path(".env")},
    "an import from outside": {"CLAUDE.md": "@../home/a.md @~/a.md\n", "../home/a.md": "RULE\n"},
    "rules that link outside": {".claude/rules": Path("../../home"), "../home/a.md": "RULE\n"},
    "other files beside a .claude outside": {
        ".claude": Path("../home"),
        "CLAUDE.md": "@.claude/a.md\n",
        "../home/a.md": "RULE\n",
    },
    "a link to itself": {"CLAUDE.md": Path("RULE"), "RULE": Path("CLAUDE.md")},
    "another folder's guidance": {"web/CLAUDE.md": "RULE\n"},
}


@pytest.mark.parametrize("told", [told_reviewer, told_writer])
@pytest.mark.parametrize("layout", LOADED)
def test_what_the_bare_clis_load_is_passed_on_once(root, told, layout):
    assert told(root, LOADED[layout]).text.count("RULE") == 1


@pytest.mark.parametrize("told", [told_reviewer, told_writer])
@pytest.mark.parametrize("layout", NOT_LOADED)
def test_other_files_are_not_passed_on(root, told, layout):
    assert "RULE" not in told(root, NOT_LOADED[layout]).text


def test_an_import_from_the_home_folder_is_named(root):
    assert "~/a.md" in told_writer(root, {"CLAUDE.md": "@~/a.md\n"}).notices[0]


def test_review_md_is_for_reviewers_alone(root):
    assert "RULE" in told_reviewer(root, {"REVIEW.md": "RULE\n"}).text
    assert "RULE" not in told_writer(root, {}).text


@pytest.mark.parametrize(
    "files",
    [
        {"../home/.claude/CLAUDE.md": "RULE\n"},
        {"../home/.claude/CLAUDE.md": "@~/notes/a.md\n", "../home/notes/a.md": "RULE\n"},
        {"../home/.claude/CLAUDE.md": "@a.md\n", "../home/.claude/a.md": "RULE\n"},
        {"../home/.claude/rules/a.md": "RULE\n"},
        {"CLAUDE.local.md": "RULE\n"},
    ],
)
def test_the_users_own_guidance_is_for_writers_alone(root, files):
    assert "RULE" in told_writer(root, files).text
    assert "RULE" not in told_reviewer(root, {"app.py": ""}).text


@pytest.mark.parametrize(
    ("paths", "applies"),
    [
        ('\n  - "src/**/*.py"', True),
        ('\n- "web/**"\n- "**/*.{ts,py}"', True),
        (" web/**, src/**", True),
        (' ["web/**", "src/*"]', True),
        ("", True),
        ("\n  - web/**\n# and the server\n  - src/**", True),
        ('\n  - "web/**/*.py"', False),
        (' ["**/*.ts"]', False),
    ],
)
def test_a_reviewer_gets_a_rule_only_if_its_paths_fit_the_change(root, paths, applies):
    told = told_reviewer(root, {".claude/rules/a.md": f"---\npaths:{paths}\n---\nRULE\n"})
    assert ("RULE" in told.text) == applies
