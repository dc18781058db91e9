"""Writes docs/images/review.png from what `copair demo` prints on a terminal. It needs Chromium and a sandbox."""

import io
import os
import pty
import shutil
import subprocess
import sys
import tempfile
import termios
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from copair.cli.demo import command

PICTURE = Path(__file__).parents[1] / "docs/images/review.png"
COLUMNS = 100
ERASE_LINE = "\r\x1b[2K"
COLOURS = [
    *((24, 25, 29), (240, 113, 120), (152, 195, 121), (229, 192, 123)),
    *((97, 175, 239), (198, 120, 221), (86, 182, 194), (226, 228, 233)),
]
THEME = TerminalTheme(background=COLOURS[0], foreground=COLOURS[7], normal=COLOURS)
PAGE = """<body style="margin: 0"><pre style="display: inline-block; margin: 0; padding: 20px 24px;
font: 14px/1.35 'DejaVu Sans Mono', Menlo, monospace; background: {background}; color: {foreground}">{code}</pre>"""


def demo_on_a_terminal(home: str) -> str:
    search_path = f"{sys.prefix}/clis:{sys.prefix}/bin:{os.defpath}"
    environment = {"HOME": home, "PATH": search_path, "LANG": "C.UTF-8", "TERM": "xterm-256color"}
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, COLUMNS))
    output = b""
    with subprocess.Popen(["copair", "demo"], env=environment, stdin=theirs, stdout=theirs, stderr=theirs) as demo:
        os.close(theirs)
        with suppress(OSError):  # which is how Linux says that the other end was closed
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    screen = "\n".join(line.rpartition(ERASE_LINE)[2] for line in output.decode().split("\r\n"))
    if demo.returncode or command.AFTER_THE_FIX not in screen:
        sys.exit(f"{screen}\nThe demo did not prove its fix.")
    return screen


def review_and_fix(screen: str) -> str:
    """Return the demo's review and its rerun of the script, without the narration."""
    story = screen[screen.index("$ copair review") : screen.index(command.AFTER_THE_FIX)]
    return story.replace(f"{command.AFTER_THE_REVIEW}\n", "").rstrip()


def draw(screen: str, home: str) -> None:
    console = Console(record=True, file=io.StringIO(), width=COLUMNS)
    console.print(Text.from_ansi(screen), end="")
    html = console.export_html(theme=THEME, code_format=PAGE, inline_styles=True)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), env={"HOME": home}).new_page()
        page.set_content(html)
        page.locator("pre").screenshot(path=PICTURE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:  # Codex wants its home outside /tmp
        draw(review_and_fix(demo_on_a_terminal(scratch)), scratch)
