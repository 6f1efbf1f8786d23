"""The TCP connection that carries one actor's batches.

A Ray call would cost the root several times as much as the rest of a batch, and what the root can
afford sets how many rounds a search gets. So Ray starts and watches the actors, and no more.
"""

import contextlib
import hmac
import secrets
import selectors
import socket
import time
from collections import deque
from typing import Any, Generic, TypeVar

import msgpack

READ_BYTES = 2**18
HANDSHAKE_SECONDS = 5.0

Owner = TypeVar("Owner")


class Channel:
    """Messages in msgpack. Each method raises OSError once the other end has gone."""

    def __init__(self, connection: socket.socket, blocking: bool) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setblocking(blocking)
        self.socket, self.unsent = connection, deque[memoryview]()
        self._buffer = memoryview(bytearray(READ_BYTES))
        self._unpacker = msgpack.Unpacker(max_buffer_size=0)

    @property
    def closed(self) -> bool:
        return self.socket.fileno() < 0

    def flush(self) -> None:
        """What a full socket refuses stays in `unsent`, so a frozen actor cannot stop the root."""
        with contextlib.suppress(BlockingIOError):
            while self.unsent:
                if rest := self.unsent[0][self.socket.send(self.unsent[0]) :]:
                    self.unsent[0] = rest
                else:
                    self.unsent.popleft()

    def receive(self) -> list[Any]:
        """Read a socket that is ready, and return the messages that are now whole."""
        if not (size := self.socket.recv_into(self._buffer)):
            raise ConnectionResetError
        self._unpacker.feed(self._buffer[:size])
        return list(self._unpacker)


class Channels(Generic[Owner]):
    """The root's channels. One that breaks is closed and removed."""

    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._channels: dict[Owner, Channel] = {}
        self._ready = deque[Owner]()

    def add(self, owner: Owner, channel: Channel) -> None:
        self._channels[owner] = channel
        self._selector.register(channel.socket, selectors.EVENT_READ, owner)

    def remove(self, owner: Owner) -> None:
        if channel := self._channels.pop(owner, None):
            self._selector.unregister(channel.socket)
            channel.socket.close()

    def send(self, owner: Owner, packed: bytes) -> None:
        if channel := self._channels.get(owner):
            channel.unsent.append(memoryview(packed))
            self._flush(owner)

    def ready(self, timeout: float) -> bool:
        """Whether there is something to receive. Meanwhile, send what had to wait."""
        if not self._channels:
            time.sleep(timeout)  # Windows refuses to select among no sockets
        elif not self._ready:
            for key, events in self._selector.select(timeout):
                if events & selectors.EVENT_READ:
                    self._ready.append(key.data)
                if events & selectors.EVENT_WRITE:
                    self._flush(key.data)
        return bool(self._ready)

    def receive(self, timeout: float) -> list[Any]:
        """The next messages of one channel. The channels take turns."""
        if self.ready(timeout) and (owner := self._ready.popleft()) in self._channels:
            try:
                return self._channels[owner].receive()
            except OSError:
                self.remove(owner)
        return []

    def _flush(self, owner: Owner) -> None:
        channel = self._channels[owner]
        try:
            channel.flush()
        except OSError:
            self.remove(owner)
        else:
            events = selectors.EVENT_READ | selectors.EVENT_WRITE * bool(channel.unsent)
            self._selector.modify(channel.socket, events, owner)


class Listener:
    """A port that stays open until one caller has given the token, which travels through Ray."""

    def __init__(self, host: str) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._server = socket.create_server((host, 0), family=family)
        self.port, self.token = self._server.getsockname()[1], secrets.token_bytes(32)

    def accept(self) -> Channel:
        with self._server:
            while True:
                connection, _ = self._server.accept()
                connection.settimeout(HANDSHAKE_SECONDS)
                with contextlib.suppress(OSError):
                    if hmac.compare_digest(connection.recv(len(self.token)), self.token):
                        return Channel(connection, blocking=True)
                connection.close()


def connect(host: str, port: int, token: bytes) -> Channel:
    connection = socket.create_connection((host, port), HANDSHAKE_SECONDS)
    connection.sendall(token)
    return Channel(connection, blocking=False)
