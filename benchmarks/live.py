"""The running graph: its delay, its CPU and its memory, beside rclpy nodes that do nothing."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np
import rclpy
from scipy.signal import resample_poly

from benchmarks.common import arguments, table
from benchmarks.models import taught
from multimodal_perception.cli.processes import private_domain
from multimodal_perception.episodes import Cutter
from multimodal_perception.graph import confinement
from multimodal_perception.nodes.messages import build, ros_type
from multimodal_perception.senses import Stream, build_senses
from multimodal_perception.settings import load_config
from multimodal_perception.signals.encoding import to_message
from multimodal_perception.signals.percept import PERCEPT
from multimodal_perception.signals.samples import SECOND, Picture, Posture, Sample, Sound
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.recording import load_material, perform

COMMAND = Path(sys.executable).with_name("multimodal-perception")
IDLE = [sys.executable, str(Path(__file__).with_name("idle_node.py"))]
CONFIG, HEADER = load_config(), "std_msgs/msg/Header"
INPUTS = [[sense.MESSAGE_TYPES[0], sense.topic] for sense in CONFIG.senses.values()]
SPEED = 10
PACES = {"whiteboard": 5.5, "room": 3.74}  # Seconds for each episode of a simulated lesson.


class Robot:
    def __init__(self) -> None:
        self.node = rclpy.create_node("robot")
        self.outputs = {
            name: self.node.create_publisher(ros_type(kind), topic, 250)
            for name, (kind, topic) in zip(CONFIG.senses, INPUTS, strict=True)
        }
        self.answered = threading.Event()
        self.node.create_subscription(ros_type(PERCEPT), "percept", lambda _: self.answered.set(), 10)
        self.node.create_subscription(ros_type(HEADER), "second_hop", lambda h: h.frame_id and self.answered.set(), 250)
        threading.Thread(target=rclpy.spin, args=[self.node], daemon=True).start()

    @contextmanager
    def heard_by(self, *commands: list) -> Iterator[list[int]]:
        with ExitStack() as stack, tempfile.TemporaryDirectory() as home:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": os.environ | {"ROS_HOME": home}}
            processes = [stack.enter_context(subprocess.Popen(list(map(str, each)), **quiet)) for each in commands]
            try:
                while not all(output.get_subscription_count() for output in self.outputs.values()):
                    time.sleep(0.1)
                time.sleep(6)
                yield [process.pid for process in processes]
            finally:
                for process in processes:
                    process.terminate()
                    process.wait()


def lesson(data: Path, count: int) -> Iterator[tuple[str, int, Sample]]:
    return perform(exercises(load_material(data, "test"), count, 7), 7)


def closing_samples(data: Path, episodes: int) -> set[int]:
    """The samples after which the cutter closes an episode."""
    senses = build_senses(CONFIG)
    streams, cutter = (
        {name: Stream(name, senses[name], CONFIG.episodes) for name in senses},
        Cutter(senses, CONFIG.episodes),
    )
    samples = enumerate(lesson(data, episodes))
    return {at for at, (name, _, sample) in samples if any([cutter.add(track) for track in streams[name].add(sample)])}  # noqa: C419


def delays(robot: Robot, data: Path, episodes: int, closing: set[int]) -> np.ndarray:
    """The lesson is played fast, but at its own pace for the moments before each close."""
    found, due, last = [], time.monotonic(), SECOND
    for at, (name, arrival, sample) in enumerate(lesson(data, episodes)):
        message, near = to_message(build, sample, sample.stamp), any(at + ahead in closing for ahead in range(10))
        due, last = due + (arrival - last) / SECOND / (1 if near else SPEED), arrival
        time.sleep(max(due - time.monotonic(), 0.005 * near))
        message.header.frame_id = "closes" * (at in closing)
        robot.answered.clear()
        began = time.perf_counter()
        robot.outputs[name].publish(message)
        if at in closing:
            found.append(time.perf_counter() - began if robot.answered.wait(2) else np.inf)
            due = time.monotonic()
    return 1000 * np.array(found)


def latency(robot: Robot, data: Path, out: Path, models: list[str], episodes: int) -> None:
    closing, rows = closing_samples(data, episodes), []
    relays = [*([*IDLE, *each, "first_hop"] for each in INPUTS), [*IDLE, HEADER, "first_hop", "second_hop"]]
    graphs = {"Relays": relays}
    for binder, classes in (each.split(":") for each in models):
        ours = [COMMAND, "run", "--model", taught(data, out, binder, int(classes))]
        graphs |= {f"{binder}, {classes}, frozen": [[*ours, "--frozen"]], f"{binder}, {classes}, learning": [ours]}
    for title, commands in graphs.items():
        with robot.heard_by(*commands):
            found = delays(robot, data, episodes, closing)
        rows.append(
            [title, len(found), *(f"{np.percentile(found, share, method='lower'):.1f}" for share in (50, 99, 100))]
        )
    table(["Close to percept, ms", "Episodes", "Median", "99th percentile", "Longest"], rows)


def cpu_seconds(pid: int) -> float:
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / SECOND


def as_the_icub(data: Path, size: tuple[int, int]) -> list[tuple[str, int, object]]:
    """16 joints at 100 Hz, the camera at 30 Hz, and 48 kHz stereo."""
    played = []
    for name, arrival, sample in lesson(data, 3):
        if isinstance(sample, Posture):
            sample = Posture(sample.stamp, sample.positions | {f"finger_{index}": 0.0 for index in range(9)})
        elif isinstance(sample, Sound):
            sample = Sound(sample.stamp, np.repeat(resample_poly(sample.samples, 3, 1), 2), 48000)
        else:
            sample = Picture(sample.stamp, cv2.resize(sample.pixels, size))
        for later in range(0, SECOND // 10 - 10, SECOND // 30) if name == "vision" else [0]:
            message = to_message(build, sample, sample.stamp + later)
            if name == "audio":
                message.channels = 2
            played.append((name, arrival + later, message))
    return sorted(played, key=lambda each: each[1])


def sense_cpu(robot: Robot, data: Path) -> None:
    node = [sys.executable, "-m", "multimodal_perception.nodes.sense", "--ros-args", "-p"]
    rows = []
    for size in ((320, 240), (640, 480), (1280, 720)):
        played, shares = as_the_icub(data, size), []
        for commands in ([[*IDLE, *each] for each in INPUTS], [[*node, f"sense:={name}"] for name in CONFIG.senses]):
            with robot.heard_by(*commands) as ids:
                began, before = time.monotonic(), np.array([cpu_seconds(each) for each in ids])
                for name, arrival, message in played:
                    time.sleep(max(began + arrival / SECOND - 1 - time.monotonic(), 0))
                    robot.outputs[name].publish(message)
                shares.append(100 * ([cpu_seconds(each) for each in ids] - before) / (time.monotonic() - began))
        shown = (f"{each.sum():.1f} ({', '.join(f'{one:.1f}' for one in each)})" for each in shares)
        rows.append(["x".join(map(str, size)), *shown, f"{shares[1].sum() / shares[0].sum():.2f}"])
    table(["% of a core (joints, vision, audio)", "Idle subscribers", "Sense nodes", "Ratio"], rows)


def soak(data: Path, preset: str, hours: float) -> None:
    """Growth is that of anonymous memory: the kernel may drop the libraries' idle pages, which would hide a leak."""
    episodes, sizes = round(hours * 3600 / PACES[preset]), []
    played = ["--source", "sim", "--rate", "0", "--data", data, "--episodes", str(episodes)]
    with subprocess.Popen([COMMAND, "run", "--config", preset, *played], stdout=subprocess.PIPE, text=True) as process:
        for count, line in enumerate(process.stdout):
            if count % 50 == 49 and process.poll() is None:
                ids = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                nodes = [
                    each for each in [process.pid, *ids] if "player" not in Path(f"/proc/{each}/cmdline").read_text()
                ]
                resident, of_files = sum(np.loadtxt(f"/proc/{each}/statm")[1:3] for each in nodes) / 256
                sizes.append((resident, resident - of_files))
                print(f"{resident:.0f} MB at {line}", end="", file=sys.stderr, flush=True)
    resident, own = np.array(sizes[:-1]).T  # By the last, some nodes may have ended.
    middle, end = np.median(own[len(own) // 2 - 4 : len(own) // 2 + 4]), np.median(own[-8:])
    row = [f"{hours}, {preset}", f"{resident.max():.0f}", f"{middle:.0f}", f"{end:.0f}", f"{end / middle - 1:+.1%}"]
    table(["Simulated hours", "Most resident MB", "Anonymous, half-way", "At the end", "Growth"], [row])


def main() -> None:
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("--only", nargs="*", default=["latency", "cpu", "soak"])
    parser.add_argument("--models", nargs="*", default=["concept:10", "concept:100", "gated:10", "gwr:10"])
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--hours", type=float, default=4)
    parser.add_argument("--preset", choices=PACES, default="room", help="for the soak")
    given = parser.parse_args()
    with private_domain() as domain:
        os.environ |= confinement(domain)
        rclpy.init()
        robot = Robot()
        if "latency" in given.only:
            latency(robot, given.data, given.out, given.models, given.episodes)
        if "cpu" in given.only:
            sense_cpu(robot, given.data)
        if "soak" in given.only:
            soak(given.data, given.preset, given.hours)
    os._exit(0)  # The spinning thread has no clean end.


if __name__ == "__main__":
    main()
