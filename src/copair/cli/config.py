"""`copair config`."""

import json
from pathlib import Path

import click

from copair.cli.output import json_option, print_json, print_table
from copair.config import layers
from copair.config import trust as trusted
from copair.project import locate, refuse_inside_job
from copair.text import one_line, printable


@click.group(invoke_without_command=True)
@click.option("--defaults", is_flag=True, help="Print the shipped settings, with what each is for.")
@json_option
@click.pass_context
def config(context: click.Context, defaults: bool, as_json: bool) -> None:
    """Print each setting and where it came from.

    \b
    Example:
      COPAIR_REVIEW_FAIL_ON=medium copair config
    """
    if context.invoked_subcommand:
        return
    if defaults and not as_json:
        print(layers.DEFAULTS_FILE.read_text(encoding="utf-8"), end="")
        return
    settings = layers.shipped() if defaults else layers.load(locate(Path.cwd()))
    values = settings.flattened()
    if as_json:
        print_json({key: {"value": value, "source": settings.origin(key).name} for key, value in values.items()})
        return
    rows = [
        (key, one_line(json.dumps(value, ensure_ascii=False), 48), settings.origin(key).name)
        for key, value in values.items()
    ]
    print_table([("SETTING", "VALUE", "FROM"), *rows])


@config.command()
@json_option
def trust(as_json: bool) -> None:
    """Let the commands in this project's copair.toml run, until they change.

    \b
    Example:
      copair config trust
    """

    refuse_inside_job()
    project = locate(Path.cwd())
    commands = trusted.grant(project, layers.load(project))
    if as_json:
        print_json({"trusted": commands})
    else:
        print(
            "\n  ".join(["Trusted:", *map(printable, commands)])
            if commands
            else "copair.toml has no commands to trust."
        )
