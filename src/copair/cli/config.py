"""`copair config`."""

import json

import click

from copair.base.environment import refuse_inside_job
from copair.base.project import find_project
from copair.base.text import printable
from copair.cli.output import json_option, print_json
from copair.config import layers
from copair.config import trust as trusted


@click.group(invoke_without_command=True)
@click.option("--defaults", is_flag=True, help="Print the shipped settings, with what each is for.")
@json_option
@click.pass_context
def config(context: click.Context, defaults: bool, as_json: bool) -> None:
    """Print each setting, under the file or variable that it came from.

    \b
    Examples:
      copair config
      copair config --defaults
      COPAIR_REVIEW_FAIL_ON=medium copair config
    """
    if context.invoked_subcommand:
        return
    if defaults and not as_json:
        print(layers.DEFAULTS_FILE.read_text(encoding="utf-8"), end="")
        return
    project = find_project()
    settings = layers.default_settings() if defaults else layers.load(project)
    values = settings.flattened()
    if as_json:
        print_json({key: {"value": value, "source": settings.origin(key).name} for key, value in values.items()})
        return
    # The user's own come last, where a terminal leaves them in view.
    sources = (layers.DEFAULT.name, str(layers.user_file()), str(project.root / layers.PROJECT_FILE))
    groups: dict[str, list[str]] = {source: [] for source in sources}
    for key, value in values.items():
        groups.setdefault(settings.origin(key).name, []).append(f"{key} = {_as_written(value)}")
    for number, (source, lines) in enumerate(groups.items()):
        if number > 0:
            print()
        heading = f"# {source}"
        if not lines:
            heading += " (sets nothing)"
        click.secho(printable(heading), bold=True)
        for line in lines:
            print(printable(line))


def _as_written(value: object) -> str:
    if value is None:
        return "(not set)"
    return json.dumps(value, ensure_ascii=False).removesuffix(".0")


@config.command()
@json_option
def trust(as_json: bool) -> None:
    """Let the commands in this project's copair.toml run, until they change.

    \b
    Example:
      copair config trust
    """
    refuse_inside_job()
    project = find_project()
    commands = trusted.grant(project, layers.load(project))
    if as_json:
        print_json({"trusted": commands})
    elif commands:
        print("\n  ".join(["Trusted:", *map(printable, commands)]))
    else:
        print(f"{layers.PROJECT_FILE} has no commands to trust.")
