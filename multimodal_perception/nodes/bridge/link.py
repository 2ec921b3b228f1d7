"""One of the robot's ports, read on a thread of its own, and connected again whenever it falls silent."""

import socket
import threading
import time
from collections.abc import Callable
from typing import Any

import yarp

from multimodal_perception.errors import BadMessage
from multimodal_perception.nodes.bridge.readers import Reader
from multimodal_perception.nodes.bridge.rpc import style
from multimodal_perception.signals.samples import nanoseconds

NO_SERVER = "the YARP name server does not answer; start yarpserver, or point `yarp conf` at it"
_SILENCE, _RETRY = 2.0, 0.3  # Seconds. A frozen or killed source can look connected, so we go by the age of its data.
_LISTEN = 0.5


def open_port(port: Any, name: str) -> bool:
    """On a socket of the system's choice, unless another program answers to the name.

    A restarted name server gives out its own numbers again, and a device that got one of ours could not start.
    """
    with socket.create_server(("", 0)) as free:
        contact = yarp.Contact(name, "tcp", "", free.getsockname()[1])
    return not yarp.Network.exists(name, style()) and port.open(contact)


class _Listener(yarp.PortReader):
    def __init__(self) -> None:
        super().__init__()
        self.heard = threading.Event()

    def read(self, _: Any) -> bool:
        self.heard.set()
        return True


class Link:
    def __init__(self, local: str, reader: Reader, publish: Callable[[Any], None]) -> None:
        self.reader, self._local, self._publish = reader, local, publish
        self.received = self.lost = self.skipped = 0
        self.fault: str | None = "connecting"
        self._port: Any = None
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._heard, self._unread = 0.0, False
        self._thread = threading.Thread(target=self._work, name=reader.source, daemon=True)
        self._thread.start()

    def watch(self) -> None:
        """Call this often: nothing else ends a read from a silent port."""
        with self._lock:
            if self._port and (self._stopped.is_set() or time.monotonic() - self._heard > _SILENCE):
                self._port.interrupt()

    def stop(self) -> None:
        self._stopped.set()
        self.watch()

    def join(self) -> None:
        self._thread.join(5)

    def _work(self) -> None:
        while not self._stopped.is_set():
            self.fault = self._session()
            self._stopped.wait(_RETRY)

    def _session(self) -> str:
        """Read for as long as data come, and return why they do not. A new port also suits a new name server."""
        source = self.reader.source
        if not yarp.Network.checkNetwork(1.0):
            return NO_SERVER
        if not yarp.Network.queryName(source).isValid():
            return f"there is no port {source}; start its device, or correct the sense's `port` by `yarp name list`"
        port, before = self.reader.make_port(), self.received + self.skipped
        port.setStrict()
        if not open_port(port, self._local):
            return f"cannot open {self._local}; if another bridge is running, give this one a namespace"
        try:
            if not yarp.Network.connect(source, self._local, style(self.reader.carrier)):
                return f"{source} is registered but does not answer; restart its device"
            self.reader.prepare()
            with self._lock:
                self._port, self._heard = port, time.monotonic()
            self._read(port)
        finally:
            with self._lock:
                self._port = None
            port.close()
        again, self._unread = self._unread, self.received + self.skipped == before and self._sends_anything()
        if not self._unread:
            return f"{source} is connected but sends nothing; {self.reader.silence_fix}"
        self.reader.failures += 1
        if not again:  # It may just have begun to send.
            return "connecting"
        return (
            f"{source} sends data that cannot be read here: the versions of YARP differ, or it is another kind of "
            "port; give the bridge the Python bindings of the robot's version"
        )

    def _sends_anything(self) -> bool:
        """A port drops what it cannot parse, without a word. This one parses nothing."""
        port, listener = yarp.Port(), _Listener()
        port.setReader(listener)
        if self._stopped.is_set() or not open_port(port, self._local):
            return False
        try:
            connected = yarp.Network.connect(self.reader.source, self._local, style(self.reader.carrier))
            return bool(connected and listener.heard.wait(_LISTEN))
        finally:
            port.close()

    def _read(self, port: Any) -> None:
        envelope, count = yarp.Stamp(), None
        while not self._stopped.is_set() and (data := port.read()) is not None:
            self._heard = time.monotonic()
            if port.getPendingReads() > self.reader.backlog:
                continue
            stamped = port.getEnvelope(envelope) and 0 < envelope.getTime() < 2**31
            if stamped:
                self.lost += 0 if count is None else max(envelope.getCount() - count - 1, 0)
                count = envelope.getCount()
            try:
                message = self.reader.convert(data, nanoseconds(envelope.getTime()) if stamped else 0)
            except BadMessage as error:
                self.skipped, self.fault = self.skipped + 1, f"{self.reader.source}: {error}"
            else:
                self.received, self.fault = self.received + 1, None
                self._publish(message)
