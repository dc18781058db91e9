"""Which addresses may be fetched. A model chose the links, so only public ones, unless the user admits others."""

from collections.abc import Collection

from safehttpx import is_public_ip

DEFAULT_PORTS = {"http": 80, "https": 443}


def is_admitted(host: str, port: int, allowed: Collection[str]) -> bool:
    """`allowed` holds host:port."""
    return not {f"{host}:{port}", f"[{host}]:{port}"}.isdisjoint(entry.strip().lower() for entry in allowed)


def objection(host: str, port: int, addresses: Collection[str], allowed: Collection[str]) -> str | None:
    """Every address counts, since the connection could go to any of them."""
    if is_admitted(host, port, allowed) or all(map(is_public_ip, addresses)):
        return None
    return f"{host}:{port} is not a public address; COPAIR_FETCH_ALLOW can admit it"
