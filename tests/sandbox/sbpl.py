"""An evaluator for Seatbelt profiles. It follows the published accounts of Seatbelt, and has not been held to a Mac."""

import re

TOKEN = re.compile(r'\s+|;[^\n]*|([()]|#?"[^"]*"|[^\s()";]+)')
OPEN_UNLESS_NAMED = ("process-info-pidinfo", "file-link", "file-clone", "system-fcntl")
"""Operations that `(deny default)` does not close."""
SIMPLE_FILTERS = {
    *("control-name", "extension", "fcntl-command", "global-name", "iokit-registry-entry-class", "socket-domain"),
    *("socket-protocol", "sysctl-name", "target", "vnode-type"),
}


def parse(text):
    """Return the expressions in `text` as nested lists of strings."""
    assert not TOKEN.sub("", text), "a quote is not closed"
    stack = [[]]
    for token in filter(None, TOKEN.findall(text)):
        if token == "(":
            stack.append([])
        elif token == ")":
            finished = stack.pop()
            stack[-1].append(finished)
        else:
            stack[-1].append(token.removeprefix("#").strip('"'))
    assert len(stack) == 1, "a bracket is not closed"
    return stack[0]


class Profile:
    """The profile in a `sandbox-exec` command line."""

    def __init__(self, words):
        _program, option, text, *definitions, end = words
        assert option == "-p"
        assert end == "--"
        self.parameters = dict(word.removeprefix("-D").split("=", 1) for word in definitions)
        version, *statements = parse(text)
        assert version == ["version", "1"]
        self.rules = []
        for verdict, *rest in statements:
            assert verdict in ("allow", "deny")
            operations = [part for part in rest if isinstance(part, str)]
            filters = [part for part in rest if isinstance(part, list)]
            for condition in filters:
                self.matches(condition, {})  # raises on an unknown filter or parameter
            self.rules.append((verdict == "allow", operations, filters))

    def allows(self, operation, path="", **facts):
        """Return whether `operation` is allowed. Each fact is named after the filter that tests it."""
        facts = {name.replace("_", "-"): value for name, value in facts.items()} | {"path": str(path)}
        parts = operation.split("-")
        families = ["-".join(parts[:length]) + "*" for length in range(len(parts), 0, -1)]
        for name in (operation, *families, "default"):
            if name == "default" and operation in OPEN_UNLESS_NAMED:
                return True
            for allowed, operations, filters in reversed(self.rules):
                if name in operations and (not filters or any(self.matches(each, facts) for each in filters)):
                    return allowed
        return True

    def matches(self, condition, facts):
        path = facts.get("path", "")
        match condition:
            case [kind, ["param", name]]:
                return self.matches([kind, self.parameters[name]], facts)
            case ["literal", name]:
                return path == name
            case ["subpath", name]:
                return bool(path) and f"{path}/".startswith(name.rstrip("/") + "/")
            case ["regex", pattern]:
                return bool(re.search(pattern, path))
            case ["require-all", *conditions]:
                return all(self.matches(each, facts) for each in conditions)
            case ["local" | "remote", "unix-socket", inner]:
                return self.matches(inner, facts)
            case ["local" | "remote" as side, "ip" | "tcp" | "udp" as protocol, address]:
                return matches_address(protocol, address, facts.get(side))
            case ["sysctl-name-prefix" | "xpc-service-name-prefix" as kind, prefix]:
                name = facts.get(kind.removesuffix("-prefix"))
                return name is not None and name.startswith(prefix)
            case [kind, *values] if kind in SIMPLE_FILTERS:
                return facts.get(kind) in values
        raise ValueError(f"unknown filter: {condition}")


def matches_address(protocol, address, endpoint):
    """Return whether a filter matches `endpoint`, which is a protocol, a host and a port."""
    host, port = address.split(":")
    assert host in ("*", "localhost"), "Seatbelt takes no other host"
    if endpoint is None:
        return False
    actual_protocol, actual_host, actual_port = endpoint
    if host == "localhost" and actual_host not in ("127.0.0.1", "::1", "0.0.0.0"):
        return False
    return protocol in ("ip", actual_protocol) and port in ("*", str(actual_port))
