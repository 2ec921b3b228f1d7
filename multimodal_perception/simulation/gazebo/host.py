"""A process that owns Gazebo, and changes its scene as it is told in lines of JSON.

It is a process of its own for two reasons. Gazebo's requests time out beside Python subscriptions. And however its
parent ends, its input closes, and it takes Gazebo down.
"""

import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, Any

import gz.transport
from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.marker_pb2 import Marker
from gz.msgs.marker_v_pb2 import Marker_V
from gz.msgs.pose_v_pb2 import Pose_V

from multimodal_perception.errors import UserError
from multimodal_perception.simulation.gazebo.world import WORLD, Stage, write_world
from multimodal_perception.simulation.stage import BOARD_CENTRE

_INK_WIDTH = 0.005
_CANNOT_RENDER = "; if it cannot render, install Mesa's EGL driver (conda-forge: mesa-llvmpipe)"


def main(stage: dict[str, Any], rate: float, window: bool) -> None:
    """Its only output is the reason why Gazebo has stopped."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    environment = _environment()
    if not shutil.which("gz", path=environment["PATH"]):
        raise UserError("the `gz` command is missing; run `make gazebo` in the checkout")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        world, log = (
            write_world(folder, environment, Stage(**stage), rate, window),
            stack.enter_context((folder / "log").open("w")),
        )
        server = stack.enter_context(_running(["-s", "-r", "--headless-rendering", str(world)], environment, log))
        if window:
            stack.enter_context(_running(["-g"], environment, log))
        drawing = threading.Thread(target=_obey, args=[sys.stdin, window], daemon=True)
        drawing.start()
        while drawing.is_alive() and server.poll() is None:
            drawing.join(0.2)
        errors = [
            line for line in re.sub(r"\x1b\[[\d;]*m", "", Path(log.name).read_text()).splitlines() if "rr" in line
        ]
        said = f"; it said: {' '.join(errors[:3]):.600}" if errors else ""
        raise UserError(
            said if server.poll() is None else f"; it ended with status {server.returncode}{_CANNOT_RENDER}{said}"
        )


def _environment() -> dict[str, str]:
    """What activating the bindings' conda environment would set, without the ROS wheels' libraries."""
    prefix = Path(gz.transport.__file__).parents[5]
    environment = {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"}
    for key, folder in [("PATH", "bin"), ("GZ_SIM_RESOURCE_PATH", "share")]:
        environment[key] = os.pathsep.join(filter(None, [os.environ.get(key), str(prefix / folder)]))
    if (prefix / "conda-meta").is_dir():
        environment["PATH"] = f"{prefix / 'bin'}{os.pathsep}{environment['PATH']}"
        environment.setdefault("OGRE2_RESOURCE_PATH", str(prefix / "lib/OGRE-Next"))
    return environment | {"_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1"}


@contextmanager
def _running(arguments: list[str], environment: Mapping[str, str], log: IO[str]) -> Iterator["subprocess.Popen[bytes]"]:
    command = ["gz", "sim", *arguments]
    process = subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
    )
    try:
        yield process
    finally:
        for number in (signal.SIGINT, signal.SIGKILL):
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, number)
                process.wait(3)


def _obey(lines: IO[str], window: bool) -> None:
    """A line is a stretch of ink, as [from, to, colour]; [] to wipe the board; or models' x, y, z and yaw by name."""
    node, ids = gz.transport.Node(), count(1)
    for line in lines:
        if isinstance(stretch := json.loads(line), dict):
            poses = Pose_V(pose=[_pose(name, *place) for name, place in stretch.items()])
            node.request(f"/world/{WORLD}/set_pose_vector", poses, Pose_V, Boolean, 1000)
            continue
        marker = _stroke(next(ids), *stretch) if stretch else Marker(ns="ink", action=Marker.DELETE_ALL)
        node.request("/sensors/marker_array", Marker_V(marker=[marker]), Marker_V, Boolean, 1000)
        if window:
            node.request("/marker_array", Marker_V(marker=[marker]), Marker_V, Boolean, 5)


def _pose(name: str, x: float, y: float, z: float, yaw: float) -> dict[str, Any]:
    turn = {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
    return {"name": name, "position": {"x": x, "y": y, "z": z}, "orientation": turn}


def _stroke(number: int, start: list[float], end: list[float], colour: list[int]) -> Any:
    across, up = end[1] - start[1], end[2] - start[2]
    half_turn, paint = math.atan2(up, across) / 2, dict(zip("rgba", [*(each / 255 for each in colour), 1], strict=True))
    return Marker(
        ns="ink",
        id=number,
        action=Marker.ADD_MODIFY,
        type=Marker.BOX,
        visibility=Marker.ALL,
        scale={"x": 0.001, "y": math.hypot(across, up) + _INK_WIDTH / 2, "z": _INK_WIDTH},
        pose={
            "position": {"x": BOARD_CENTRE[0] - 0.001, "y": start[1] + across / 2, "z": start[2] + up / 2},
            "orientation": {"x": math.sin(half_turn), "w": math.cos(half_turn)},
        },
        material={"ambient": paint, "diffuse": paint},
    )


if __name__ == "__main__":
    try:
        main(*json.loads(sys.argv[1]))
    except UserError as error:
        with suppress(BrokenPipeError):
            print(error if str(error)[:1] in ";" else f"; {error}", end="", flush=True)
    os._exit(0)  # The drawing thread may hold the input's lock.
