"""Shows a notice on the desktop, which Linux and macOS do differently."""

import html
import os
import shutil
import sys

_DESKTOP_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS")


def notice_command(text: str) -> list[str] | None:
    """Return the command that shows `text` as it is, or None if this system has no way to."""
    if sys.platform == "darwin":
        show = 'display notification (item 1 of argv) with title "copair"'
        return ["osascript", "-e", "on run argv", "-e", show, "-e", "end run", "--", text]
    if not any(map(os.environ.get, _DESKTOP_VARIABLES)) or not shutil.which("notify-send"):
        return None
    # notify-send expands backslashes in the body, and the desktop reads it as markup.
    return ["notify-send", "--", "copair", html.escape(text, quote=False).replace("\\", "\\\\")]
