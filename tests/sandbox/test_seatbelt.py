"""The Seatbelt profile, read by an evaluator, beside what the real bubblewrap does under the same policy."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from copair.sandbox import bubblewrap, seatbelt
from copair.sandbox.policy import Policy, links_on_the_way
from tests.sandbox.sbpl import Profile

NETSTAT_OUTPUT = """\
Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  192.0.2.10.52044       198.51.100.7.443       ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN     \n\
tcp6       0      0  ::1.6379               *.*                    LISTEN
tcp46      0      0  *.8809                 *.*                    LISTEN
tcp6       0      0  fe80::aede:48ff:.49177 *.*                    LISTEN
tcp4       0      0  127.0.0.1.52045        127.0.0.1.5432         TIME_WAIT
tcp4       0      0  *.*                    *.*                    CLOSED
"""
NETSTAT_ROW = "tcp4       0      0  127.0.0.1.{}        *.*                    LISTEN"
NETTOP_OUTPUT = """\
,state,
launchd.1,,
tcp4 127.0.0.1:5432<->*:*,Listen,
tcp6 ::1.6379<->*.*,Listen,
Some App, Helper.812,,
tcp4 *:8809<->*:*,Listen,
tcp4 192.0.2.10:52044<->198.51.100.7:443,Established,
tcp6 fe80::aede:48ff:fe00:1122%en11.49177<->*.*,Listen,
"""
NETTOP_ROW = "tcp4 127.0.0.1:{}<->*:*,Listen,"
PRINT_LISTING = """
import sys, psutil
print(sys.argv[1])
for connection in psutil.Process().parent().net_connections("tcp"):
    if connection.status == "LISTEN":
        print(sys.argv[2].format(connection.laddr.port))
"""
FILES = (
    *("home/work/code", "home/work/.env", "home/work/.git/config", "home/work/.git/scratch/lock"),
    *("home/work/lib/module/.git/config", "home/work/keys/key", "home/work/keys/public/key", "home/work-other/code"),
    *("home/tools/tool", "home/tools/token", "home/notes", "home/.ssh/key", "temporary/file"),
)


def imitate(monkeypatch, name, *command):
    monkeypatch.setattr(seatbelt, name, getattr(seatbelt, name)._replace(command=command))


def printing(output, row):
    """Return a command that prints `output`, and then a row for each port on which this test listens."""
    return sys.executable, "-c", PRINT_LISTING, output, row


def profile_of(policy):
    return Profile(seatbelt.command_prefix("sandbox-exec", policy))


def may_connect(profile, port, host="127.0.0.1", protocol="tcp"):
    return profile.allows("network-outbound", local=(protocol, "0.0.0.0", 0), remote=(protocol, host, port))


@pytest.fixture(autouse=True)
def no_real_listings(monkeypatch, tmp_path):
    imitate(monkeypatch, "NETSTAT", str(tmp_path / "missing"))
    imitate(monkeypatch, "NETTOP", str(tmp_path / "missing"))


@pytest.fixture
def netstat(monkeypatch, no_real_listings):
    imitate(monkeypatch, "NETSTAT", *printing(NETSTAT_OUTPUT, NETSTAT_ROW))


@pytest.fixture
def root(tmp_path):
    folder = tmp_path.resolve() / """a "b") 'c' \\ ;=é日本\n"""
    for name in FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("text")
    (folder / "home/shortcut").symlink_to("tools")
    (folder / "home/work/way-out").symlink_to("../notes")
    return folder


@pytest.fixture
def policy(root):
    home, work = root / "home", root / "home/work"
    return Policy(
        temporary=root / "temporary",
        readable=[home / "shortcut", work / ".git", work / "lib/module/.git", work / "keys/public"],
        writable=[work, work / ".git/scratch"],
        hidden=[work / ".env", work / "keys", home / "tools/token", home / ".ssh"],
    )


class Seatbelt:
    """Answers by asking the profile for the operations that each action needs."""

    def __init__(self, policy):
        self.profile = profile_of(policy)

    def allows(self, path, *operations):
        if not all(self.profile.allows("file-read-metadata", link.path) for link in links_on_the_way(path)):
            return False
        return all(self.profile.allows(operation, path.resolve()) for operation in operations)

    def read(self, path):
        return self.allows(path, "file-read-data")

    def stat(self, path):
        return self.allows(path, "file-read-metadata")

    def write(self, path):
        return self.allows(path, "file-write-data" if path.exists() else "file-write-create")

    def rename(self, path):
        return self.allows(path, "file-write-unlink") and self.write(Path(f"{path}.new"))

    def hard_link(self, path):
        return self.allows(path, "file-link")

    def serve_socket(self, path):
        return self.allows(path, "file-write-create", "network-bind", "network-outbound")

    def connect_socket(self, path):
        return self.allows(path, "network-outbound")

    def serve(self, port):
        local = ("tcp", "127.0.0.1", port)
        listens = all(self.profile.allows(name, local=local) for name in ("network-bind", "network-inbound"))
        return listens and self.connect(port)

    def connect(self, port):
        return may_connect(self.profile, port)


class Bubblewrap:
    """Answers by trying each action in the real sandbox."""

    def __init__(self, policy):
        system = map(Path, (*bubblewrap.SYSTEM_FOLDERS, sys.prefix, sys.base_prefix, sys.executable))
        self.policy = replace(policy, readable=[*policy.readable, *system])

    def succeeds(self, code, argument):
        script = f"import os, socket, sys\nx = sys.argv[1]\ntry: {code}\nexcept OSError: sys.exit(13)"
        prefix = bubblewrap.command_prefix(shutil.which("bwrap"), self.policy)
        command = [*prefix, sys.executable, "-I", "-S", "-c", script, str(argument)]
        done = subprocess.run(command, cwd=self.policy.writable[0], env={}, capture_output=True, timeout=30)
        assert done.returncode in (0, 13), done.stderr
        return done.returncode == 0

    def read(self, path):
        return self.succeeds("open(x).read() or sys.exit(13)", path)

    def stat(self, path):
        return self.succeeds("os.stat(x)", path)

    def write(self, path):
        return self.succeeds("open(x, 'w').write('new')", path) and path.exists() and path.read_text() == "new"

    def rename(self, path):
        return self.succeeds("os.rename(x, x + '.new')", path) and not path.exists()

    def hard_link(self, path):
        return self.succeeds("os.link(x, 'second-name')", path)

    def serve_socket(self, path):
        listen = "os.chdir(os.path.dirname(x)); x = os.path.basename(x); s = socket.socket(socket.AF_UNIX); s.bind(x)"
        return self.succeeds(f"{listen}; s.listen(); socket.socket(socket.AF_UNIX).connect(x)", path)

    def connect_socket(self, path):
        return self.succeeds("socket.socket(socket.AF_UNIX).connect(x)", path)

    def serve(self, port):
        return self.succeeds("a = '127.0.0.1', int(x); s = socket.create_server(a); socket.create_connection(a)", port)

    def connect(self, port):
        return self.succeeds("socket.create_connection(('127.0.0.1', int(x)))", port)


needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
both_back_ends = pytest.mark.parametrize("back_end", [Seatbelt, pytest.param(Bubblewrap, marks=needs_bubblewrap)])


@both_back_ends
@pytest.mark.parametrize(
    ("action", "name", "allowed"),
    [
        ("read", "home/work/code", True),
        ("read", "home/work/.git/config", True),
        ("read", "home/work/.env", False),
        ("read", "home/work/keys/key", False),
        ("read", "home/work/keys/public/key", True),
        ("read", "home/work/way-out", False),
        ("read", "home/work-other/code", False),
        ("read", "home/shortcut/tool", True),
        ("read", "home/tools/tool", True),
        ("read", "home/shortcut/token", False),
        ("read", "home/notes", False),
        ("read", "home/.ssh/key", False),
        ("stat", ".", True),
        ("stat", "home", True),
        ("stat", "home/shortcut", True),
        ("stat", "home/work/.env", True),
        ("stat", "home/work/keys", True),
        ("stat", "home/work/keys/key", False),
        ("stat", "home/notes", False),
        ("write", "temporary/new", True),
        ("write", "home/work/code", True),
        ("write", "home/work/new", True),
        ("write", "home/work/lib/module/new", True),
        ("write", "home/work/.git/config", False),
        ("write", "home/work/.git/new", False),
        ("write", "home/work/.git/scratch/lock", True),
        ("write", "home/work/.env", False),
        ("write", "home/work/keys/new", False),
        ("write", "home/work/keys/public/key", False),
        ("write", "home/work/way-out", False),
        ("write", "home/tools/tool", False),
        ("write", "home/new", False),
        ("rename", "home/work/code", True),
        ("rename", "home/work/.git/scratch/lock", True),
        ("rename", "home/work/.git", False),
        ("rename", "home/work/.env", False),
        ("rename", "home/work/keys", False),
        ("rename", "home/work/lib/module", False),
        ("rename", "home/work/lib", False),
        ("rename", "home/work", False),
        ("hard_link", "home/work/code", True),
        ("hard_link", "home/work/.git/config", False),
        ("hard_link", "home/work/.env", False),
        ("hard_link", "home/notes", False),
        ("serve_socket", "home/work/socket", True),
        ("serve_socket", "temporary/socket", True),
        ("serve_socket", "home/work/.git/socket", False),
        ("serve_socket", "home/tools/socket", False),
    ],
)
def test_a_file_can_be_used_only_as_the_policy_says(back_end, policy, root, action, name, allowed):
    assert getattr(back_end(policy), action)(root / name) == allowed


@both_back_ends
@pytest.mark.parametrize("network", [False, True])
def test_a_port_of_the_host_is_open_only_with_the_network(back_end, policy, netstat, network):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert back_end(replace(policy, network=network)).connect(server.getsockname()[1]) == network


@both_back_ends
def test_a_command_can_connect_to_its_own_server(back_end, policy, netstat):
    assert back_end(policy).serve(8000)


@both_back_ends
def test_a_socket_in_a_readable_folder_is_closed(back_end, policy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("s")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(folder / "s"))
        server.listen()
        assert not back_end(replace(policy, readable=[folder])).connect_socket(folder / "s")


@pytest.mark.parametrize("name", ["home/work/lib/module", "home/work/lib", "home/work", "temporary"])
def test_a_folder_that_a_rule_depends_on_stays_in_place(policy, root, name):
    assert not profile_of(policy).allows("file-write-unlink", root / name)


def test_a_link_that_a_rule_depends_on_stays_in_place(policy, root):
    link = root / "home/work/way-out"
    assert not profile_of(replace(policy, readable=[link])).allows("file-write-unlink", link)


def test_a_folder_on_the_way_cannot_be_listed(policy, root):
    assert not profile_of(policy).allows("file-read-data", root / "home")


def test_no_path_is_written_into_the_profile(policy):
    assert "日本" not in seatbelt.command_prefix("sandbox-exec", policy)[2]


@pytest.mark.parametrize(
    ("operation", "facts", "allowed"),
    [
        ("file-read-data", {"path": "/"}, True),
        ("file-write-data", {"path": "/dev/null"}, True),
        ("file-read-data", {"path": "/dev/ttys001"}, False),
        ("file-read-data", {"path": "/dev/ttys001", "extension": "com.apple.sandbox.pty"}, True),
        ("file-read-data", {"path": "/private/tmp/file"}, False),
        ("file-write-create", {"path": "/private/tmp/file"}, False),
        ("file-write-create", {"path": "/private/var/tmp/file"}, False),
        ("file-read-data", {"path": "/private/var/folders/ab/cd/T"}, False),
        ("file-read-data", {"path": "/private/var/folders/ab/cd/T/file"}, False),
        ("file-write-create", {"path": "/private/var/folders/ab/cd/T/file"}, False),
        ("file-write-data", {"path": "/private/var/folders/ab/cd/T/xcrun_db"}, False),
        ("file-clone", {"vnode_type": "DIRECTORY"}, False),
        ("system-fcntl", {"fcntl_command": "80"}, False),
        ("network-outbound", {"path": "/private/var/run/docker.sock"}, False),
        ("mach-lookup", {"global_name": "com.apple.SecurityServer"}, False),
        ("mach-lookup", {"global_name": "com.apple.securityd.xpc"}, False),
        ("mach-lookup", {"global_name": "com.apple.coreservices.appleevents"}, False),
        ("appleevent-send", {}, False),
        ("lsopen", {}, False),
        ("signal", {"target": "same-sandbox"}, True),
        ("signal", {"target": "others"}, False),
        ("process-info-pidinfo", {"target": "same-sandbox"}, True),
        ("process-info-pidinfo", {"target": "others"}, False),
        ("sysctl-read", {"sysctl_name": "hw.ncpu"}, True),
        ("sysctl-read", {"sysctl_name": "kern.procargs2"}, False),
    ],
)
def test_the_system_is_the_same_with_and_without_the_network(policy, operation, facts, allowed):
    assert profile_of(policy).allows(operation, **facts) == allowed
    assert profile_of(replace(policy, network=True)).allows(operation, **facts) == allowed


@pytest.mark.parametrize("network", [False, True])
def test_other_hosts_and_name_servers_are_open_only_with_the_network(policy, netstat, network):
    profile = profile_of(replace(policy, network=network))
    assert may_connect(profile, 443, host="198.51.100.7") == network
    assert may_connect(profile, 53, protocol="udp") == network
    assert profile.allows("network-outbound", "/private/var/run/mDNSResponder") == network


@pytest.mark.parametrize(
    ("name", "output", "row"),
    [("NETSTAT", NETSTAT_OUTPUT, NETSTAT_ROW), ("NETTOP", NETTOP_OUTPUT, NETTOP_ROW)],
    ids=["netstat", "nettop"],
)
def test_only_the_listening_ports_of_a_listing_are_closed(policy, monkeypatch, name, output, row):
    imitate(monkeypatch, name, *printing(output, row))
    profile = profile_of(policy)
    ports = (1, 443, 5432, 6379, 8809, 49177, 52044, 52045)
    assert [port for port in ports if not may_connect(profile, port)] == [5432, 6379, 8809, 49177]


@pytest.mark.parametrize(
    "script",
    ["", "raise SystemExit(1)", "import time; time.sleep(30)", f"print({NETSTAT_OUTPUT!r})"],
    ids=["empty", "failing", "hanging", "incomplete"],
)
def test_loopback_is_closed_if_the_ports_cannot_be_listed(policy, monkeypatch, script):
    monkeypatch.setattr(seatbelt, "LISTING_SECONDS", 0.5)
    imitate(monkeypatch, "NETSTAT", sys.executable, "-c", script)
    assert not may_connect(profile_of(policy), 8000)


def test_temporary_files_go_to_the_private_folder(policy):
    assert seatbelt.variables(policy)["TMPDIR"] == os.fspath(policy.temporary)


def test_xcrun_keeps_its_cache_in_the_private_folder(policy):
    assert Path(seatbelt.variables(policy)["xcrun_db"]).parent == policy.temporary


def test_java_uses_the_private_folder_and_ipv4(policy):
    options = shlex.split(seatbelt.variables(policy)["JAVA_TOOL_OPTIONS"])
    assert options == [f"-Djava.io.tmpdir={policy.temporary}", "-Djava.net.preferIPv4Stack=true"]
