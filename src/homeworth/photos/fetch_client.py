"""Downloading one link: redirects, retries and limits."""

import math
import ssl
import time
import zlib
from dataclasses import dataclass
from importlib.metadata import version

import httpcore
import httpx

from homeworth.errors import HomeworthError
from homeworth.photos.decode import MAX_BYTES
from homeworth.photos.fetching.network import FetchError, GuardedNetwork
from homeworth.photos.fetching.pacing import Pacer, seconds_asked

MOST_REDIRECTS = 5
TRIES = 3
FIRST_BACKOFF = 1.0  # seconds; doubled for each further try
_MOST_CODINGS = 3
_REDIRECTS = {301, 302, 303, 307, 308}
_WHOLE = {200, 203}  # 203 is a 200 that a proxy has changed
_PASSING = {408, 425, 429, 500, 502, 503, 504}


@dataclass(frozen=True)
class FetchLimits:
    """What one photo may cost, and how hard a host may be pressed."""

    megabytes: float = 25.0
    seconds: float = 30.0  # for one request, from connecting to the last byte
    rate: float = 5.0  # requests a second to one host
    allow_private: bool = False

    def __post_init__(self) -> None:
        for option, value, most in (
            ("--max-size", self.megabytes, MAX_BYTES / 1e6),
            ("--timeout", self.seconds, 3600),
            ("--rate", self.rate, 1000),
        ):
            if not 0 < value <= most:
                raise HomeworthError(f"{option} must be above 0 and at most {most:g}, not {value:g}.")


class _TryAgain(FetchError):
    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


class Client:
    """One thread's connections. It sends no cookies or credentials, and uses no proxy."""

    def __init__(self, limits: FetchLimits, pacer: Pacer, trust: ssl.SSLContext) -> None:
        self._limits, self._pacer = limits, pacer
        self._network = GuardedNetwork(limits.allow_private)
        self._pool = httpcore.ConnectionPool(trust, network_backend=self._network)
        self._headers = [
            (b"User-Agent", f"homeworth/{version('homeworth')}".encode()),
            (b"Accept", b"image/*"),
            (
                b"Accept-Encoding",
                b"identity",
            ),  # photos gain nothing by packing, though some servers pack them
        ]

    def get(self, link: str) -> bytes:
        """The body that the link leads to."""
        url = _checked(link)
        for _ in range(MOST_REDIRECTS + 1):
            answer = self._persist(url)
            if isinstance(answer, bytes):
                return answer
            url = answer
        raise FetchError(f"it redirects more than {MOST_REDIRECTS} times")

    def close(self) -> None:
        """Close the connections that were kept alive."""
        self._pool.close()

    def _persist(self, url: httpx.URL) -> bytes | httpx.URL:
        host = url.netloc.decode()
        for attempt in range(TRIES):
            self._pacer.wait_turn(host)
            try:
                return self._ask(url)
            except _TryAgain as error:
                reason = str(error)
                if error.wait is not None:
                    self._pacer.hold(host, error.wait)
                elif attempt < TRIES - 1:
                    self._pacer.hold(host, FIRST_BACKOFF * 2**attempt)
        self._pacer.gave_up(host)
        raise FetchError(reason)

    def _ask(self, url: httpx.URL) -> bytes | httpx.URL:
        self._network.deadline = time.monotonic() + self._limits.seconds
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        try:
            with self._pool.stream("GET", target, headers=[(b"Host", url.netloc), *self._headers]) as reply:
                answer = self._read(url, reply)
        except httpcore.TimeoutException as error:
            raise _TryAgain(f"it took more than {self._limits.seconds:g} seconds (--timeout)") from error
        except httpcore.NetworkError as error:
            raise _TryAgain(f"the connection failed: {error}") from error
        except httpcore.ProtocolError as error:
            raise _TryAgain("the server's answer was broken or cut short") from error
        self._pacer.answered(url.netloc.decode())
        return answer

    def _read(self, url: httpx.URL, reply: httpcore.Response) -> bytes | httpx.URL:
        headers = httpx.Headers(reply.headers)
        refusal = f"the server answered {reply.status} {httpx.codes.get_reason_phrase(reply.status)}".strip()
        wait = seconds_asked(headers.get("retry-after", ""))
        if reply.status in _PASSING or (reply.status >= 400 and wait is not None):
            raise _TryAgain(refusal, wait)
        if reply.status in _REDIRECTS and "location" in headers:
            self._pacer.hold(url.netloc.decode(), wait or 0)
            return _checked(headers["location"], url)
        if reply.status not in _WHOLE:
            self._pacer.answered(url.netloc.decode())
            raise FetchError(refusal)

        most = math.floor(self._limits.megabytes * 1e6)
        too_large = FetchError(f"it is larger than {self._limits.megabytes:g} MB (--max-size)")
        if int(headers.get("content-length", 0)) > most:
            raise too_large
        body = bytearray()
        for piece in reply.iter_stream():
            body += piece
            if len(body) > most:
                raise too_large
        photo = bytes(body)
        for coding in headers.get_list("content-encoding", split_commas=True)[:_MOST_CODINGS]:
            if (
                coding.lower() in ("gzip", "x-gzip", "deflate")
                and len(photo := _unpacked(photo, most)) > most
            ):
                raise too_large
        return photo


def _unpacked(body: bytes, most: int) -> bytes:
    """No more than one byte past the limit. A body that was not packed after all is left to be judged."""
    try:
        return zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(
            body, most + 1
        )  # gzip or zlib, by its header
    except zlib.error:
        return body


def _checked(link: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(link) if base else httpx.URL(link)
    except (httpx.InvalidURL, ValueError) as error:
        raise FetchError("it is not a valid link") from error
    if url.scheme not in ("http", "https"):
        raise FetchError(f"it {'redirects to what is' if base else 'is'} not an http or https link")
    if not url.raw_host or not (url.port is None or 0 < url.port < 65536):
        raise FetchError("it is not a valid link")
    if url.userinfo:
        raise FetchError("it holds a user's name or password")
    return url
