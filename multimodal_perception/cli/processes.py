"""Runs the node graph as child processes."""

import fcntl
import importlib.util
import json
import logging
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from multimodal_perception.errors import UserError
from multimodal_perception.graph import PARENT_VARIABLE, NodeSpec, confinement
from multimodal_perception.settings import Config, write_config

_PRIVATE_DOMAINS = range(70, 100)
_TO_END, _TO_SAVE = 15.0, 60.0  # Seconds.

log = logging.getLogger(__name__)


def require_ros() -> None:
    for module in ("rclpy", "multimodal_perception.msg"):
        if importlib.util.find_spec(module) is None:
            raise UserError(
                f"the live nodes need ROS 2 and our messages, and {module} is not installed: source a workspace built "
                "with colcon, or run `make setup` in the checkout. `replay` needs neither."
            )


@contextmanager
def private_domain() -> Iterator[int]:
    """A ROS domain that is not the user's own, and that no other run of ours on this machine holds."""
    for domain in (each for each in _PRIVATE_DOMAINS if str(each) != os.environ.get("ROS_DOMAIN_ID")):
        with ExitStack() as stack:
            try:
                # DDS also talks through shared memory, which reaches across network namespaces.
                claim = os.open(f"/dev/shm/multimodal_perception_domain_{domain}", os.O_CREAT | os.O_NOFOLLOW, 0o644)
                stack.callback(os.close, claim)
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                continue
            yield domain
            return
    raise UserError("too many simulations are running on this machine")


class Graph:
    """Nodes, of which the first prints lines of JSON. Leaving the block stops them all, the last first.

    With a `domain`, they are confined to it and to this machine, and take their time from /clock.
    """

    def __init__(self, config: Config, specs: list[NodeSpec], domain: int | None = None, namespace: str = "") -> None:
        self._config, self._namespace = config, namespace
        self._specs = specs
        self._environment = os.environ | {PARENT_VARIABLE: str(os.getpid())}
        # `make setup` installs our message libraries in the virtual environment.
        libraries = [os.environ.get("LD_LIBRARY_PATH"), f"{sys.prefix}/lib" if sys.prefix != sys.base_prefix else None]
        self._environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, libraries))
        if domain is not None:
            self._environment |= confinement(domain)
        self._simulated_time = domain is not None
        self._children: dict[str, subprocess.Popen[str]] = {}
        self._lines: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._stuck: set[str] = set()
        self.interrupted = False

    def __enter__(self) -> "Graph":
        with ExitStack() as stack:
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                stack.callback(signal.signal, number, signal.signal(number, self._interrupt))
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            stack.callback(self._stop)
            config = write_config(self._config, folder)
            for spec in self._specs:
                self._children[spec.name] = self._start(spec, config)
            self._reader = threading.Thread(
                target=self._read, args=[self._children[self._specs[0].name].stdout], daemon=True
            )
            self._reader.start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def output(self) -> Iterator[dict[str, Any]]:
        """Each line as it comes, until a node ends or the user stops us."""
        while not self.interrupted and all(child.poll() is None for child in self._children.values()):
            with suppress(queue.Empty):
                yield self._lines.get(timeout=0.1)
        self._stop()
        self._reader.join()
        while not self._lines.empty():
            yield self._lines.get()

    def check(self) -> None:
        """Raise if a node failed. One that a signal of ours ended, with nothing to save, has not."""
        for name, child in self._children.items():
            if child.returncode not in (0, -signal.SIGTERM, -signal.SIGALRM) and name not in self._stuck:
                raise UserError(f"the {name} node stopped with status {child.returncode}")

    def _start(self, spec: NodeSpec, config: Path) -> "subprocess.Popen[str]":
        shared = {"config": str(config), "use_sim_time": self._simulated_time}
        parameters = config.with_name(f"{spec.name}.parameters")
        parameters.write_text(json.dumps({"/**": {"ros__parameters": shared | spec.parameters}}, ensure_ascii=False))
        command = [sys.executable, "-m", f"multimodal_perception.nodes.{spec.executable}", "--ros-args"]
        command += ["-r", f"__node:={spec.name}", "-r", f"__ns:=/{self._namespace.strip('/')}"]
        return subprocess.Popen(
            [*command, "--params-file", str(parameters)],
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if spec is self._specs[0] else sys.__stderr__,
            text=True,
            start_new_session=True,  # Ctrl-C reaches only us, and we choose the order.
        )

    def _read(self, lines: IO[str]) -> None:
        with lines:
            for line in lines:
                if line.startswith("{"):  # The middleware may print there too.
                    self._lines.put(json.loads(line))

    def _interrupt(self, *_: object) -> None:
        self.interrupted = True

    def _stop(self) -> None:
        for spec, child in reversed(list(zip(self._specs, self._children.values(), strict=False))):
            child.terminate()
            try:
                child.wait(_TO_SAVE if spec.saves else _TO_END)
            except subprocess.TimeoutExpired:
                log.warning("the %s node did not end when told to, and was killed", spec.name)
                child.kill()
                child.wait()
                if not spec.saves:
                    self._stuck.add(spec.name)
