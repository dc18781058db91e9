from scripts.command_reference import every_command

COMMANDS = {context.command_path: context.command for context in every_command()}
