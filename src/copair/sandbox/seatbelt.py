"""The sandbox on macOS: `sandbox-exec`, with a Seatbelt profile that denies what the policy does not allow.

Of the rules that match, the last one counts. But a rule that names an operation, such as `file-write-unlink`, counts
before any rule for its family, such as `file-write*`.
"""

import os
import re
import shlex
import socket
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from copair.sandbox.policy import PathRule, Policy, access_to

SYSTEM_FOLDERS = (
    "/usr", "/bin", "/sbin", "/etc", "/opt", "/System", "/Applications", "/nix/store", "/run/current-system",
    "/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Library/Fonts",
    "/Library/Perl", "/Library/Python", "/Library/Ruby", "/Library/Preferences/Logging",
    "/Library/Preferences/com.apple.dt.Xcode.plist",  # tells Apple's git and cc that Xcode's licence was accepted
    "/var/db/timezone", "/var/db/dyld", "/var/db/oah", "/var/db/DarwinDirectory", "/var/select",
    "/var/db/xcode_select_link", "/var/select/developer_dir", "/etc/resolv.conf",  # links that lead elsewhere
)  # fmt: skip
SYSTEM_SECRETS = (
    "/etc/master.passwd", "/etc/krb5.keytab", "/etc/kcpassword", "/etc/ssh",
    "/opt/homebrew/var", "/usr/local/var",  # Homebrew's databases and logs, which belong to the user
    "/System/Volumes/Data",  # a second way to every home folder
)  # fmt: skip

BASE = r"""
(version 1)
(deny default)

; The default leaves these open, and process-info shows a process's environment (nolabs-ai/nono#1821).
(deny process-info* file-link)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny mach-lookup (xpc-service-name-prefix ""))
; F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that is open only for reading (openai/codex@04e4d2b).
(deny system-fcntl (fcntl-command 80 110))
; A clone of a folder would hold the hidden files in it.
(deny file-clone (vnode-type DIRECTORY))

(allow process-fork file-map-executable ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow system-socket (socket-domain AF_UNIX))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.") (sysctl-name-prefix "sysctl.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.tcsm_")
  (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.") (sysctl-name-prefix "net.routetable.")
  (sysctl-name "kern.argmax") (sysctl-name "kern.boottime") (sysctl-name "kern.hostname") (sysctl-name "kern.ngroups")
  (sysctl-name "kern.ipc.somaxconn") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.sysv.semmns")
  (sysctl-name "kern.usrstack64") (sysctl-name "kern.version") (sysctl-name "vm.loadavg")
  (sysctl-name "security.mac.lockdown_mode_state"))
; V8 and Java write these as they look at the processor.
(allow sysctl-write (sysctl-name "kern.tcsm_enable") (sysctl-name "kern.grade_cputype"))
; The Keychain, Apple Events and Launch Services are left out. uv panics without configd (astral-sh/uv#17484).
(allow mach-lookup
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.SystemConfiguration.configd"))

; The loader aborts if it cannot read the root folder (anthropic-experimental/sandbox-runtime#190).
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/autofs_nowait"))
(allow file-read-metadata (subpath "/dev") (literal "/tmp") (literal "/private/tmp"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (literal "/dev/ptmx") (subpath "/dev/fd"))
; Only a terminal that the command opened itself has this extension.
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))

; Apple's tools ask where the user's temporary folder is. What is in it stays closed.
(allow file-read-metadata (regex #"^/private/var/folders(/[^/]+(/[^/]+(/[CT])?)?)?$"))

; "localhost" would not match a socket that serves both IPv4 and IPv6 (openai/codex#42925).
(allow network-bind network-inbound (local ip "*:*"))
"""
NETWORK = """
(allow network-outbound (remote ip "*:*"))
(allow network-outbound (literal "/private/var/run/mDNSResponder") (control-name "com.apple.netsrc"))
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow mach-lookup
  (global-name "com.apple.dnssd.service")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.trustd.agent"))
"""
# Keep these as one rule for each protocol: macOS 26 ignores a port's denial after `remote ip`, and after `remote tcp`
# alone (cosmix/loom@3b43f5a, seatbelt-loopback-grant.md).
# A `local` filter would open every address (anthropic-experimental/sandbox-runtime#225).
LOOPBACK = """
(allow network-outbound (remote tcp "localhost:*"))
(allow network-outbound (remote udp "localhost:*"))
; A name server on this machine would pass queries on to the network.
(deny network-outbound (remote udp "localhost:53"))
"""
READING = "file-read* process-exec"
WRITING = "file-write* file-link"
_READ_AND_WRITE_ACTIONS = {"none": ("deny", "deny"), "read": ("allow", "deny"), "write": ("allow", "allow")}


class PortListing(NamedTuple):
    """A command that lists the TCP sockets of all users, and needs no root."""

    command: tuple[str, ...]
    pattern: str
    """Matches the line of a listening socket. Its group is the port."""


NETSTAT = PortListing(("/usr/sbin/netstat", "-an", "-p", "tcp"), r"^tcp.*\.(\d+) +\S+ +LISTEN\b")
# This is slower, but netstat can come back empty on macOS 27 (doronz88/pymobiledevice3#1952).
NETTOP = PortListing(
    ("/usr/bin/nettop", "-n", "-x", "-L", "1", "-m", "tcp", "-J", "state"), r"^tcp.*[.:](\d+)<->\S+,Listen\b"
)
LISTING_SECONDS = 5


class Parameters:
    """The paths in a profile. They are passed beside it, so that no character of theirs is read as its syntax."""

    def __init__(self) -> None:
        self.names: dict[Path, str] = {}

    def reference(self, path: Path) -> str:
        """Return the expression that stands for `path` in the profile."""
        name = self.names.setdefault(path, f"P{len(self.names)}")
        return f'(param "{name}")'

    def options(self) -> list[str]:
        """Return the options of `sandbox-exec` that define every path that was referred to."""
        return [f"-D{name}={path}" for path, name in self.names.items()]


def command_prefix(program: str, policy: Policy) -> list[str]:
    """Return the words that, put before a command line, run it under `policy` in the current folder."""
    parameters = Parameters()
    lines = [BASE, *_file_lines(policy, parameters), *_network_lines(policy)]
    return [program, "-p", "\n".join(lines), *parameters.options(), "--"]


def variables(policy: Policy) -> dict[str, str]:
    """Return the variables that a command needs under this back end."""
    temporary = os.path.realpath(policy.temporary)
    java_options = [f"-Djava.io.tmpdir={temporary}"]
    if not policy.network:
        # Java would connect to ::ffff:127.0.0.1, which is not "localhost" to Seatbelt (openai/codex#42925).
        java_options.append("-Djava.net.preferIPv4Stack=true")
    return {
        "TMPDIR": temporary,
        "TMPPREFIX": f"{temporary}/zsh",  # for zsh's here-documents
        # Apple's git and cc write down where the real programs are (openai/codex#191). The user's own git trusts the
        # usual file, so a command gets another.
        "xcrun_db": f"{temporary}/xcrun_db",
        "JAVA_TOOL_OPTIONS": shlex.join(java_options),
    }


def _file_lines(policy: Policy, parameters: Parameters) -> list[str]:
    """Return the rules for the policy's paths, and for the folders and links that lead to them."""
    rules: list[PathRule] = []
    lines = []
    for rule in policy.rules():
        if rule.access == "none" and access_to(rule.path, rules) == "none":
            continue
        rules.append(rule)
        lines += _access_lines(rule, parameters)
    named = [*(rule.path for rule in rules), *(link.path for link in policy.links())]
    on_the_way = sorted(_with_parents(named))
    for path in on_the_way:
        only_this = f"(literal {parameters.reference(path)})"
        access = access_to(path, rules)
        if access == "none":
            # Node and pytest stat each folder above their own (nikvdp/cco#38).
            lines.append(f"(allow file-read-metadata {only_this})")
        elif access == "write":
            # Rules go by name, so renaming a folder would take what is in it out of their reach.
            lines.append(f"(deny file-write-unlink file-write-create {only_this})")
    return lines


def _access_lines(rule: PathRule, parameters: Parameters) -> list[str]:
    below = f"(subpath {parameters.reference(rule.path)})"
    reading, writing = _READ_AND_WRITE_ACTIONS[rule.access]
    return [
        f"({reading} {READING} {below})",
        f"({writing} {WRITING} {below})",
        f"({writing} network-bind (local unix-socket {below}))",
        f"({writing} network-outbound (remote unix-socket {below}))",
    ]


def _with_parents(paths: Iterable[Path]) -> set[Path]:
    found = set()
    for path in paths:
        while path not in found:
            found.add(path)
            path = path.parent
    return found


def _network_lines(policy: Policy) -> list[str]:
    """Return the rules for IP connections. Loopback is the host's own, and stays closed if its ports are not known."""
    if policy.network:
        return [NETWORK]
    for listing in (NETSTAT, NETTOP):
        ports = _listening_ports(listing)
        if ports is not None:
            return [LOOPBACK, *(f'(deny network-outbound (remote tcp "localhost:{port}"))' for port in sorted(ports))]
    return []


def _listening_ports(listing: PortListing) -> set[int] | None:
    """Return the TCP ports on which the host listens, or None if the listing fails.

    A listing that cannot see other processes succeeds with no rows, so it must show a port that is opened for it.
    """
    try:
        with socket.create_server(("127.0.0.1", 0)) as marker:
            marker_port = marker.getsockname()[1]
            output = subprocess.check_output(
                listing.command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env={}, timeout=LISTING_SECONDS
            )
    except (OSError, subprocess.SubprocessError):
        return None
    ports = {int(port) for port in re.findall(listing.pattern, output.decode(errors="replace"), re.MULTILINE)}
    if marker_port not in ports:
        return None
    return ports - {marker_port}
