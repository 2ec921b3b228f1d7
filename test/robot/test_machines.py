"""What needs namespaces of its own: a bad network between two machines, and a full disk."""

import fcntl
import os
import random
import select
import shutil
import struct
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest
from lab import SENSES
from support import COMMAND, ROOT, running

from multimodal_perception.graph import confinement
from multimodal_perception.models import load_model, save_model

pytestmark = pytest.mark.robot

TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001


class Wire:
    """Carries packets between two tunnel devices, and loses a share of them."""

    def __init__(self):
        self.loss, self.lost, self.open = 0.0, 0, True
        self.ends = [os.open("/dev/net/tun", os.O_RDWR) for _ in range(2)]
        for end, name in zip(self.ends, (b"near", b"far"), strict=True):
            fcntl.ioctl(end, TUNSETIFF, struct.pack("16sH22x", name, TUN_WITHOUT_HEADER))

    def carry(self):
        dice = random.Random(0)
        while self.open:
            for end in select.select(self.ends, [], [], 0.1)[0]:
                packet = os.read(end, 65536)
                if dice.random() < self.loss:
                    self.lost += 1
                else:
                    os.write(self.ends[end == self.ends[0]], packet)
        for end in self.ends:
            os.close(end)


def node(executable, name, namespace, *parameters):
    remaps = [
        "-r",
        f"__node:={name}",
        "-r",
        f"__ns:=/{namespace}",
        *(word for each in parameters for word in ("-p", each)),
    ]
    return [sys.executable, "-m", f"multimodal_perception.nodes.{executable}", "--ros-args", *remaps]


@pytest.fixture
def workstation():
    """A second network namespace at the far end of a wire. It gives the wire, and the prefix of a command there."""
    wire = Wire()
    with running("unshare", "--net", "sleep", 600) as holder:
        while os.readlink(f"/proc/{holder.pid}/ns/net") == os.readlink("/proc/self/ns/net"):  # noqa: PTH115
            time.sleep(0.01)
        there = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        for prefix, steps in [
            ([], f"link set far netns {holder.pid}\naddr add 192.0.2.1/24 dev near\nlink set near up multicast on"),
            (
                there,
                "link set lo up\naddr add 192.0.2.2/24 dev far\nlink set far up multicast on",
            ),
        ]:
            subprocess.run([*prefix, "ip", "-batch", "-"], input=steps, text=True, check=True)
        carrier = threading.Thread(target=wire.carry)
        carrier.start()
        yield wire, there
        wire.open = False
        carrier.join()


@pytest.mark.parametrize("discovery", ["SUBNET"])  # The only subnet here is the wire.
def test_percepts_resume_after_loss_and_a_partition(workstation, lab, taught):
    wire, there = workstation
    autosave = shutil.copy(taught, lab.folder / "autosave.safetensors")
    lab.be_the_robot()
    with ExitStack() as stack:
        stack.enter_context(running(*there, *node("binding", "binding", "robot"), FASTDDS_BUILTIN_TRANSPORTS="UDPv4"))
        for name in SENSES:
            stack.enter_context(running(*node("sense", f"{name}_sense", "robot", f"sense:={name}")))
        lab.until(
            lambda: lab.statuses("binding") and all(each.get_subscription_count() for each in lab.outputs.values())
        )
        lab.wait(2)

        played = 0

        def play_until(condition):
            """In real time."""
            nonlocal played
            while not condition():
                played += 1
                assert played < 90
                lab.play(1)
                lab.wait(0.75)
            return played

        wire.loss = 0.05
        first = play_until(lambda: lab.percepts)
        wire.loss = 1
        play_until(lambda: played == first + 2)
        before = len(lab.percepts)
        healed = play_until(lambda: played == first + 10)
        assert len(lab.percepts) == before
        wire.loss = 0.05
        play_until(lambda: any(each.start > healed and each.observed == list(SENSES) for each in lab.percepts))
    print(f"first percept at {first} s; healed at {healed} s; whole again at {played} s; {wire.lost} packets lost")
    assert load_model(autosave).catalogue.concepts().keys() == load_model(taught).catalogue.concepts().keys()
    assert load_model(autosave).history.episodes >= 120 + len(lab.percepts)


@pytest.mark.parametrize("version", [1, 2])
def test_a_full_disk_leaves_the_old_model(tmp_path, version):
    """There is no room for the copy that is kept of format 1, or for the new file of format 2."""
    model, disk = ROOT / "test/fixtures/format_1/concept.safetensors", tmp_path / "disk"
    if version == 2:
        save_model(load_model(model), model := tmp_path / "model")
    disk.mkdir()
    script = 'mount -t tmpfs -o size=$4 none "$1" && cp "$2" "$1/model" && ! "$3" freeze "$1/model" && cmp "$2" "$1/model" && ls -A "$1"'  # noqa: E501
    arguments = [disk, model, COMMAND, str(model.stat().st_size * 4 // 3)]
    result = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, "sh", *arguments], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (0, "model\n")
    (line,) = result.stderr.splitlines()
    assert (line.startswith("error: "), "No space left on device" in line) == (True, True)


@pytest.mark.parametrize("discovery", ["SUBNET"])
def test_a_simulation_stays_on_its_machine_where_the_discovery_range_is_ignored(workstation, lab):
    """As on Humble."""
    _, there = workstation
    free = {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    confined = free | confinement(int(os.environ["ROS_DOMAIN_ID"])) | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    with (
        running(*there, *node("sense", "confined", "robot", "sense:=joints"), **confined) as simulation,
        running(*there, *node("sense", "free", "robot", "sense:=joints"), **free),
    ):
        lab.until(lambda: len(lab.statuses("free")) > 3)
        assert (lab.statuses("confined"), simulation.poll()) == ([], None)
