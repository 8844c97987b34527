"""Where a review listens: a port on loopback, and a random token."""

import json
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from zoo.registry.errors import ZooError

HOST, FILE_NAME = "127.0.0.1", ".review-address"


def left_behind(path: Path) -> tuple[int, str] | None:
    """The address of a review that was killed, so that its open pages can go on."""
    with suppress(OSError, ValueError, TypeError):
        port, token = json.loads(path.read_bytes())
        # A token that came with a shared folder, or that others could read, is no secret.
        status = path.stat()
        private = os.name == "nt" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
        if private and token.isalnum():
            return int(port), token
    return None


def bound(port: int, wished: bool) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        if wished or not port:
            raise ZooError(f"Port {port} cannot be used ({error}). Leave out --port.") from None
        return bound(0, wished)


@contextmanager
def listening(folder: Path, port: int | None) -> Iterator[tuple[socket.socket, str]]:
    path = folder / FILE_NAME
    old_port, token = left_behind(path) or (0, "")
    with bound(old_port if port is None else port, port is not None) as listener:
        # Or each small answer would wait 40 ms for the browser to acknowledge its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        token = token if port == old_port else secrets.token_hex(16)
        path.unlink(missing_ok=True)
        path.touch(0o600, exist_ok=False)
        path.write_text(json.dumps([port, token]), encoding="utf-8")
        try:
            yield listener, token
        finally:
            path.unlink(missing_ok=True)
