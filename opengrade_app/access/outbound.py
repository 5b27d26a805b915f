"""The one way to call a URL that a user supplied: targets, webhooks and connectors.

The address is checked as the connection is made, and the connection goes to that very address,
so a name cannot answer one way to the check and another way to the call.
"""

import contextlib
import functools
import ipaddress
import socket
import ssl
import time
from collections.abc import Mapping
from contextlib import ExitStack
from threading import Timer
from typing import Any

import httpcore
import httpx

from opengrade_app import jsontext, limits
from opengrade_app.errors import Invalid, OpenGradeError
from opengrade_app.settings import settings

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_DEFAULT_PORTS = {"http": 80, "https": 443}
# IPv6 ranges that carry an IPv4 address in their last 32 bits: mapped, and NAT64.
_WRAPS_IPV4 = [ipaddress.ip_network(net) for net in ("::ffff:0:0/96", "64:ff9b::/96")]


class CallFailed(OpenGradeError):
    """No answer came. The message names the host only: the rest of a URL can be a secret."""

    status = 502


def check_url(url: str) -> None:
    """Refuse at once, on saving, what `request` would refuse later."""
    _allowed_addresses(*_host_and_port(_parse(url)))


def request(
    method: str,
    url: str,
    *,
    timeout: float,
    json: Any = None,
    headers: Mapping[str, str] | None = None,
) -> httpx.Response:
    """One call with no redirect and no proxy. `timeout` bounds all of it, a dripping reply too."""
    target = _parse(url)
    sent = httpx.Request(
        method,
        target,
        headers={"Content-Type": "application/json", "User-Agent": "OpenGrade", **(headers or {})},
        content=None if json is None else jsontext.dumps(json),
    )
    if target.userinfo:
        next(httpx.BasicAuth(target.username, target.password).auth_flow(sent))
    with ExitStack() as cleanup:
        network = _GuardedNetwork(time.monotonic() + timeout, cleanup)
        try:
            reply = _exchange(sent, network)
        except (httpcore.NetworkError, httpcore.ProtocolError, httpcore.TimeoutException) as error:
            if not network.out_of_time:
                raise CallFailed(f"{target.host} did not answer: {type(error).__name__}.") from None
            reply = None
        # A reply with no stated length looks complete when it is cut off.
        if reply is None or network.out_of_time:
            raise CallFailed(f"{target.host} did not answer within {timeout:g} s.")
        return reply


def resolve(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


class _GuardedNetwork(httpcore.SyncBackend):
    def __init__(self, deadline: float, cleanup: ExitStack) -> None:
        self._deadline = deadline
        self._cleanup = cleanup

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline

    def connect_tcp(
        self, host: str, port: int, *_options: Any, **_named: Any
    ) -> httpcore.NetworkStream:
        *earlier, last = _allowed_addresses(host, port)
        for address in earlier:
            with contextlib.suppress(httpcore.ConnectError):
                return self._connect(address, port)
        return self._connect(last, port)

    def _connect(self, address: str, port: int) -> httpcore.NetworkStream:
        stream = super().connect_tcp(address, port, max(self._deadline - time.monotonic(), 0.001))
        # A duplicate, because TLS takes over the original.
        line = self._cleanup.enter_context(stream.get_extra_info("socket").dup())
        alarm = Timer(self._deadline - time.monotonic(), _hang_up, [line])
        alarm.start()
        self._cleanup.callback(alarm.cancel)
        return stream


def _hang_up(line: socket.socket) -> None:
    with contextlib.suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)


def _exchange(sent: httpx.Request, network: _GuardedNetwork) -> httpx.Response:
    url = sent.url
    target = httpcore.URL(
        scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
    )
    body = bytearray()
    with (
        httpcore.ConnectionPool(ssl_context=_trusted(), network_backend=network) as pool,
        pool.stream(sent.method, target, headers=sent.headers.raw, content=sent.content) as reply,
    ):
        for chunk in reply.iter_stream():
            body += chunk
            if len(body) > limits.OUTBOUND_REPLY_BYTES:
                megabytes = limits.OUTBOUND_REPLY_BYTES // limits.MIB
                raise CallFailed(f"{url.host} answered with more than {megabytes} MiB.")
    # No compression was asked for, and none is undone: the limit is on what is kept.
    headers = [pair for pair in reply.headers if pair[0].lower() != b"content-encoding"]
    return httpx.Response(reply.status, headers=headers, content=bytes(body))


@functools.cache
def _trusted() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _parse(url: str) -> httpx.URL:
    with contextlib.suppress(httpx.InvalidURL, ValueError):
        parsed = httpx.URL(url.strip())
        if parsed.scheme in _DEFAULT_PORTS and parsed.host and (parsed.port or 0) <= 65535:
            return parsed
    raise Invalid("The URL must start with http:// or https:// and name a host.")


def _host_and_port(url: httpx.URL) -> tuple[str, int]:
    return url.raw_host.decode(), url.port or _DEFAULT_PORTS[url.scheme]


def _allowed_addresses(host: str, port: int) -> list[str]:
    try:
        addresses = resolve(host, port)
    except (OSError, UnicodeError):
        raise Invalid(f"The host {host} cannot be resolved.") from None
    allowed = settings().allowed_hosts
    if host in allowed or f"{host}:{port}" in allowed:
        return addresses
    for address in map(ipaddress.ip_address, addresses):
        if not _is_public(address) and not any(_is_in(address, entry) for entry in allowed):
            raise Invalid(
                f"{host} is a private address, which OpenGrade does not call. "
                "The operator can allow it by adding it to OPENGRADE_ALLOWED_HOSTS."
            )
    return addresses


def _is_public(address: Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):
        if any(address in network for network in _WRAPS_IPV4):
            return _is_public(ipaddress.IPv4Address(address.packed[-4:]))
        if address.sixtofour or address.teredo or address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def _is_in(address: Address, entry: str) -> bool:
    try:
        return address in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return False
