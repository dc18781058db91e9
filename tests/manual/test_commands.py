"""Every `copair` command in the manual is run, each from the same saved state of its scene's project.

A command that calls a model is stopped when its first turn begins, and a server once it has printed its address.
"""

import re
import shutil
import subprocess

import click
import pytest

from copair.testing import Silence
from copair.workspace.sync.files import remove
from tests.cli.helpers import parse
from tests.manual import mentions
from tests.manual.scenes import SCENES, fill, make_project, scene_of
from tests.world import COPAIR, eventually

ONLY_PARSED = {
    "copair jobs attach JOB": "It hands the terminal to the agent's own interface.",
    "copair demo": "Its jobs have a home of their own, so they would outlive the test. The tests of `demo` run it.",
    "copair doctor --probe": "It takes many turns of both agents, and the tests of `doctor` run it.",
}
UNDER_WAY = re.compile(r": asking (Claude Code|Codex)|/\?token=")
MENTIONS = mentions.in_manual()
NAMES = [mention for mention in MENTIONS if mention.is_only_a_name]
TO_RUN = [mention for mention in MENTIONS if not mention.is_only_a_name and str(mention) not in ONLY_PARSED]


def problem_with(world, words, exits):
    """Run a command until it ends, begins a turn or serves a page. Return what went wrong, if anything did."""
    world.script(Silence())
    log = world.root / "output.log"
    words = [re.sub(r"^~(?=/)", lambda _: str(world.home), word) for word in words]
    with log.open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen([COPAIR, *words[1:]], cwd=world.repo, env=world.env, **streams)

    def has_gone_far_enough():
        code = process.poll()
        if code is None:
            return world.requests or UNDER_WAY.search(log.read_text())
        return world.requests or code != 0 or "--background" not in words

    eventually(has_gone_far_enough, seconds=120, describe=lambda: f"{words}\n{log.read_text()}")
    code = process.poll()
    printed = log.read_text()
    world.kill_everything()
    process.wait()
    if code not in (None, *exits) or "Traceback" in printed:
        return f"exit code {code}: {printed[-600:]}"
    return None


def saved(world):
    """Copy all that a command can change, and return a function that puts it back."""
    copies = {folder: world.root / f"saved-{folder.name}" for folder in (world.home, world.pool) if folder.exists()}
    for folder, copy in copies.items():
        shutil.copytree(folder, copy, symlinks=True)

    def restore():
        remove(world.home)
        remove(world.pool)
        for folder, copy in copies.items():
            shutil.copytree(copy, folder, symlinks=True)

    return restore


@pytest.mark.parametrize("name", sorted(set(map(scene_of, TO_RUN))))
def test_each_command_runs(name, empty_world, site, request):
    world, scene = empty_world, SCENES[name]
    commands = [mention for mention in TO_RUN if scene_of(mention) == name]
    world.env["BROWSER"] = "true"
    if scene.on_github:
        request.getfixturevalue("github")
    make_project(world, scene, commands, site)
    placeholders = scene.prepare(world)
    restore = saved(world)
    problems = []
    for command in commands:
        if problem := problem_with(world, fill(command.words, placeholders, site), scene.exits):
            problems.append(f"{command.page}: {command}\n{problem}")
        restore()
    assert not problems, "\n\n".join(problems)


@pytest.mark.parametrize("name", NAMES, ids=str)
def test_each_name_is_a_command(name):
    with pytest.raises(click.exceptions.Exit):
        parse([*name.words, "--help"])


@pytest.mark.parametrize("command", ONLY_PARSED)
def test_what_cannot_be_run_is_in_the_manual_and_parses(command):
    assert command in map(str, MENTIONS)
    parse(command.split())


def test_nearly_all_of_the_manuals_commands_are_run():
    assert len(TO_RUN) > 0.8 * len(MENTIONS)


def test_commands_are_found_wherever_the_manual_can_have_them():
    page = (
        "Run `copair approve`, or `copair reveiw`. `copair.toml` and copair work as usual.\n\n"
        "| a |\n|---|\n| `copair todo roast ID [--filed IDS\\|none]` |\n\n"
        "```sh\ncd copair && bin/copair ask \\\n  'Why #1?' > out  # a comment\n"
        'copair jobs wait "$(copair review --background)"\n```\n'
    )
    assert [(str(mention), mention.is_only_a_name) for mention in mentions.in_page(page, "a.md")] == [
        ("copair approve", True),
        ("copair reveiw", False),
        ("copair todo roast ID --filed IDS", False),
        ("copair ask Why #1?", False),
        ("copair jobs wait JOB", False),
        ("copair review --background", False),
    ]


@pytest.mark.parametrize("command", ["copair review --no-such-option", "copair review --lens unknown --background"])
def test_a_wrong_command_is_noticed(world, command):
    assert "exit code 2" in problem_with(world, command.split(), exits=(0,))
