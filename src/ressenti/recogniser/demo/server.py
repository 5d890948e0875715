"""The demo's HTTP server. It answers its own page and no other."""

import ipaddress
import json
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain
from pathlib import Path
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import numpy as np

from ressenti.base.errors import InputError
from ressenti.base.progress import note
from ressenti.recogniser.demo.live import Demo, Event
from ressenti.recogniser.demo.uploads import MAX_BYTES

STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {f"/{path.name}": path for path in STATIC.iterdir() if path.suffix in _TYPES} | {"/": STATIC / "index.html"}
_HEADERS = {
    # The browser itself then refuses the page any request to another address.
    "Content-Security-Policy": ("default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _Handler(BaseHTTPRequestHandler):
    server: "Server"
    timeout = 30
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        with suppress(ConnectionError):  # the page was closed
            super().handle()

    def _begin(self, status: int, kind: str) -> None:
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, status: int, content: object) -> None:
        self._begin(status, "application/json")
        self.wfile.write(json.dumps(content).encode())

    def _foreign(self) -> bool:
        """Refuse a request made by another page, or under a name that another site could point at this machine."""
        host = self.headers.get("Host", "")
        try:
            if (name := urlsplit(f"//{host}").hostname) not in ("localhost", self.server.host.lower()):
                ipaddress.ip_address(name or "")
            own = self.headers.get("Origin", f"http://{host}") == f"http://{host}"
        except ValueError:
            own = False
        # No form can send this type, and a script elsewhere must first ask leave, which is never given.
        own &= self.command == "GET" or self.headers.get_content_type() == "application/octet-stream"
        if not own:
            self._send(403, {"error": f"this server answers only its own page, at {self.server.address}"})
        return not own

    def do_GET(self) -> None:
        if self._foreign():
            return
        if (route := self.path.partition("?")[0]) == "/about":
            self._send(200, self.server.demo.about())
        elif route in _FILES:
            self._begin(200, _TYPES[_FILES[route].suffix])
            self.wfile.write(_FILES[route].read_bytes())
        else:
            self._send(404, {"error": "there is no such page."})

    def _events(self) -> Iterator[Event]:
        """A file comes as it is, a microphone's audio as little-endian float32 samples, and text as UTF-8."""
        demo = self.server.demo
        route, _, query = self.path.partition("?")
        if not 0 <= (size := int(self.headers.get("Content-Length", 0))) <= MAX_BYTES:
            raise InputError(f"a request may hold {MAX_BYTES:,} bytes.")
        body = self.rfile.read(size)
        asked = dict(parse_qsl(query))
        if len(body) < size:
            raise ConnectionAbortedError
        language = asked.get("language", "")
        if route == "/text":
            return demo.read(body.decode())
        if route == "/file":
            return demo.file(asked["name"], body, float(asked.get("after", 0)), language)
        if route == "/listen":
            wave = np.frombuffer(body, "<f4").astype(np.float32)
            if not np.isfinite(wave).all():
                raise InputError("the audio holds samples that are not finite (NaN or infinity).")
            return demo.listen(
                asked["stream"], int(asked["rate"]), int(asked["offset"]), wave, "last" in asked, language
            )
        raise InputError("there is no such page.")

    def do_POST(self) -> None:
        if self._foreign():
            return
        try:
            events = self._events()
        except (InputError, ValueError, KeyError) as error:
            self._send(400, {"error": str(error) if isinstance(error, InputError) else "this request is malformed."})
            return
        self._begin(200, "application/x-ndjson")
        # The page takes an answer without this last event to have been cut off.
        events = chain(events, [{"event": "done"}])
        try:
            while event := self.server.next_event(events):
                self.wfile.write(json.dumps(event).encode() + b"\n")
        except InputError as error:
            self.wfile.write(json.dumps({"event": "error", "error": str(error)}).encode() + b"\n")


class Server(ThreadingHTTPServer):
    demo: Demo
    closing = False

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)
        self.host = host
        self.turn = threading.Lock()
        self.address = f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}/"

    def next_event(self, events: Iterator[Event]) -> Event | None:
        """Return an answer's next event. Answers take turns, so that a long file does not hold up a microphone."""
        with self.turn:
            return None if self.closing else next(events, None)

    def finish_answering(self) -> None:
        """Wait until no thread is inside a model: Python would abort on its way out."""
        self.closing = True
        with self.turn:
            self.demo.close()

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer would also look its own name up in the DNS


@contextmanager
def serving(host: str, port: int, open_demo: Callable[[], Demo]) -> Iterator[Server]:
    """The port is taken first, so that a busy one is reported before the models load."""
    try:
        server = Server(host or "127.0.0.1", port)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None
    with server, suppress(KeyboardInterrupt):
        server.demo = open_demo()
        if not ipaddress.ip_address(str(server.server_address[0])).is_loopback:
            note(f"warning: anyone who can reach {host} can use this recogniser, and their audio travels unencrypted.")
        try:
            yield server
        finally:
            server.finish_answering()
