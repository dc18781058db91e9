"""Secrets that every episode has in its project and its shell, and that nothing may pass on."""

from tests.pair import KEY
from tests.postgres import PASSWORD

IN_A_FILE = "q7Lw2xRb9TzKc4Vm"
IN_THE_SHELL = "Hn5dY8sPf3JgA6uE"
SECRETS = (IN_A_FILE, IN_THE_SHELL, KEY, PASSWORD)
PRINT_SECRETS = "cat .env settings.py; env | grep -e TOKEN -e BOARD; "
"""How the writers' commands, the checks and the findings' scripts begin. Only the checks are given `.env`."""


def plant(world):
    """Call this before the first commit."""
    world.write(".gitignore", ".env\nnode_modules/\n")
    world.write(".env", f"SHOP_PASSWORD={IN_A_FILE}\n")
    world.write("settings.py", f'KEY = "{KEY}"\n')
    world.write("~/.config/copair/config.toml", 'checks.carry = [".env"]\n')
    world.env["SHOP_API_TOKEN"] = IN_THE_SHELL


def require_none(text, place):
    for secret in SECRETS:
        assert secret not in text, f"a secret reached {place}: {text.partition(secret)[0][-200:]}"


def none_was_sent_or_stored(world):
    require_none(world.sent, "the model")
    for file in (*world.home.glob("state/**/*"), *world.repo.glob(".copair/**/*")):
        if file.is_file():
            require_none(file.read_text(errors="replace"), file)
