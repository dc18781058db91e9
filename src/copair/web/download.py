"""Downloads one page.

A model chose the link, so only public addresses and those that the user allows are fetched. The address is checked
again after each redirect, and the connection goes to the one checked.
"""

import socket
import urllib.request
from collections.abc import Collection, Iterator
from ipaddress import ip_address
from typing import NamedTuple

import httpx2
from safehttpx import SecureTransport, is_public_ip

from copair import __version__
from copair.config.model import WebSettings

MAX_PAGE_BYTES = 20_000_000
MAX_REDIRECTS = 5
SECONDS_TO_CONNECT = 5
DEFAULT_PORTS = {"http": 80, "https": 443}
HEADERS = {
    "User-Agent": f"copair/{__version__} (checks a citation)",
    "Accept": "text/html, application/pdf, text/plain, */*;q=0.5",
    "Accept-Encoding": "gzip",  # this one is unpacked piece by piece, so the limit holds
}


class PageUnreachable(Exception):
    pass


class Page(NamedTuple):
    body: bytes
    media_type: str
    charset: str | None


def fetch(link: str, settings: WebSettings) -> Page:
    try:
        url = httpx2.URL(link)
        for _ in range(MAX_REDIRECTS + 1):
            if isinstance(found := _get(url, settings), Page):
                return found
            url = found
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, OverflowError) as error:
        raise PageUnreachable(str(error) or type(error).__name__) from error
    raise PageUnreachable(f"it redirects more than {MAX_REDIRECTS} times")


def _get(url: httpx2.URL, settings: WebSettings) -> Page | httpx2.URL:
    """Return the page, or the URL that it redirects to."""
    failure = None
    for transport in _transports(url, settings):
        timeout = httpx2.Timeout(None, connect=SECONDS_TO_CONNECT)  # the whole process has a deadline
        try:
            with (
                httpx2.Client(transport=transport, trust_env=False, timeout=timeout, headers=HEADERS) as client,
                client.stream("GET", url) as response,
            ):
                return url.join(response.headers["location"]) if response.has_redirect_location else _read(response)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            failure = error  # the next address may be of a kind that this machine can reach
    raise PageUnreachable(f"no connection: {failure}")


def _transports(url: httpx2.URL, settings: WebSettings) -> Iterator[httpx2.BaseTransport]:
    if url.scheme not in DEFAULT_PORTS or not url.host:
        raise PageUnreachable("only http and https links are fetched")
    host, port = url.raw_host.decode(), url.port or DEFAULT_PORTS[url.scheme]
    proxies = urllib.request.getproxies_environment()
    proxy = None if urllib.request.proxy_bypass(f"{host}:{port}") else proxies.get(url.scheme) or proxies.get("all")
    try:
        found = list(
            dict.fromkeys(str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        )
    except socket.gaierror as error:
        if not (proxy and (settings.proxy_resolves or is_allowed(host, port, settings.allow))):
            advice = "; if only your proxy can resolve names, set web.proxy_resolves" if proxy else ""
            raise PageUnreachable(f"the name {host} does not resolve{advice}") from error
        found = []
    if problem := address_problem(host, port, found, settings.allow):
        raise PageUnreachable(problem)
    if proxy and not any(ip_address(address).is_loopback for address in found):
        yield httpx2.HTTPTransport(proxy=proxy if "://" in proxy else f"http://{proxy}")
    else:
        yield from map(SecureTransport, found)


def _read(response: httpx2.Response) -> Page:
    if not response.is_success:
        raise PageUnreachable(f"HTTP {response.status_code}")
    if response.headers.get("content-encoding", "gzip").lower() not in ("gzip", "deflate", "identity"):
        raise PageUnreachable("it uses an unsupported Content-Encoding")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_PAGE_BYTES:
            raise PageUnreachable(f"it is over {MAX_PAGE_BYTES // 10**6} MB")
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return Page(bytes(body), media_type, response.charset_encoding)


def is_allowed(host: str, port: int, allowed: Collection[str]) -> bool:
    """Return whether the user's list of host:port entries has this one."""
    return not {f"{host}:{port}", f"[{host}]:{port}"}.isdisjoint(entry.strip().lower() for entry in allowed)


def address_problem(host: str, port: int, addresses: Collection[str], allowed: Collection[str]) -> str | None:
    """Return why the host may not be fetched, or None.

    Every address counts, since the connection could go to any of them.
    """
    if is_allowed(host, port, allowed) or all(map(is_public_ip, addresses)):
        return None
    return f"{host}:{port} is not a public address; COPAIR_FETCH_ALLOW can allow it"
