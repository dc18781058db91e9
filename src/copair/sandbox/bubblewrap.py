"""The sandbox on Linux: bubblewrap, with an empty root on which only what the policy allows is mounted."""

import os
from itertools import takewhile
from pathlib import Path

from copair.sandbox.policy import PathRule, Policy, access_to

SYSTEM_FOLDERS = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys",
    "/nix/store", "/run/current-system", "/snap", "/home/linuxbrew/.linuxbrew", "/var/cache/fontconfig",
    "/etc/resolv.conf",  # often a link into /run
)  # fmt: skip
# Where copair runs as root, file modes would not keep these from a command.
SYSTEM_SECRETS = ("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private")
ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")


def command_prefix(program: str, policy: Policy) -> list[str]:
    """Return the words that, put before a command line, run it under `policy` in the current folder."""
    words = [program, *ISOLATION, "--dev", "/dev", "--proc", "/proc", "--bind", str(policy.temporary), "/tmp"]
    mounts = _mounts(policy.rules())
    if policy.network:
        words.append("--share-net")
    else:  # a read-only mount does not stop a connection to a socket, such as a database's
        sockets = [path for path in _listening_sockets() if access_to(path, mounts) != "none" and path.is_socket()]
        mounts += [PathRule(path, "none") for path in sockets]
    emptied = []
    for path, access in mounts:
        if access == "write":
            words += ["--bind", str(path), str(path)]
        elif access == "read":
            words += ["--ro-bind", str(path), str(path)]
        elif path.is_dir():
            words += ["--tmpfs", str(path)]
            emptied.append(str(path))
        else:
            words += ["--ro-bind", os.devnull, str(path)]
    for link in policy.links():
        if access_to(link.path, mounts) == "none":
            words += ["--symlink", link.target, str(link.path)]
    for folder in (*emptied, "/"):
        words += ["--remount-ro", folder]
    return [*words, "--"]


def variables(policy: Policy) -> dict[str, str]:
    """Return the variables that a command needs under this back end."""
    return {"TMPDIR": "/tmp"}


def _folders_between(path: Path, mounted: list[PathRule]) -> list[Path]:
    """Return the folders above a path that lie below the nearest mount, outermost first."""
    mount_points = {rule.path for rule in mounted}
    return list(takewhile(lambda folder: folder not in mount_points, path.parents))[::-1]


def _mounts(rules: list[PathRule]) -> list[PathRule]:
    """Return the rules that change what the ones before them allow."""
    mounts: list[PathRule] = []
    for rule in rules:
        inherited = access_to(rule.path, mounts)
        if inherited == "write" and rule.access != "write":
            # Mount each folder above it too, since a mount point cannot be renamed out of the way.
            mounts += [PathRule(folder, "write") for folder in _folders_between(rule.path, mounts)]
        if rule.access != inherited or (inherited == "none" and _needs_empty_mount(rule.path, mounts)):
            mounts.append(rule)
    return mounts


def _needs_empty_mount(path: Path, mounts: list[PathRule]) -> bool:
    """Tell whether a hidden folder that nothing opens should still be there, empty and read-only.

    A write to the home folder then fails with a clear message. Below /tmp, a command could otherwise create it.
    """
    is_home_or_temporary = str(path).startswith("/tmp/") or path == Path.home().resolve()
    if not is_home_or_temporary or not path.is_dir():
        return False
    return not any(path.is_relative_to(mount.path) for mount in mounts)


def _listening_sockets() -> set[Path]:
    """Return the host's Unix sockets that this user could connect to. A path is the eighth column of the listing."""
    rows = (line.split(maxsplit=7) for line in Path("/proc/net/unix").read_bytes().splitlines())
    names = {os.fsdecode(row[7]) for row in rows if len(row) == 8 and row[7].startswith(b"/")}
    return {Path(os.path.realpath(name)) for name in names if os.access(name, os.W_OK)}
