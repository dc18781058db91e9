import click

from scripts.command_reference import every_command

COMMANDS = {context.command_path: context.command for context in every_command()}


def parse(words):
    """Parse a command line without running it. Raise if copair would refuse it."""
    command = COMMANDS["copair"]
    while True:
        context = command.make_context(words[0], words[1:])
        words = [*context._protected_args, *context.args]
        if not words or not isinstance(command, click.Group):
            return
        command = command.resolve_command(context, words)[1]
