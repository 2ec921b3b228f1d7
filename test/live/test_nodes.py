"""The nodes as a lab's own program meets them: through topics and services."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import islice

import numpy as np
import pytest
import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from support import COMMAND

from multimodal_perception.cli.processes import private_domain
from multimodal_perception.graph import confinement
from multimodal_perception.models import load_model
from multimodal_perception.nodes.messages import build, ros_type
from multimodal_perception.settings import load_config
from multimodal_perception.signals.encoding import to_message
from multimodal_perception.signals.percept import PERCEPT
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.recording import load_material, perform

SENSES = load_config().senses
MODEL_FILE, TRIGGER = "multimodal_perception/srv/ModelFile", "std_srvs/srv/Trigger"


class Lab:
    def __init__(self, folder):
        self.folder, self.node = folder, rclpy.create_node("lab", namespace="robot")
        policies = {"audio": ReliabilityPolicy.BEST_EFFORT}
        self.outputs = {
            name: self.node.create_publisher(
                ros_type(sense.MESSAGE_TYPES[0]),
                sense.topic,
                QoSProfile(depth=500, reliability=policies.get(name, ReliabilityPolicy.RELIABLE)),
            )
            for name, sense in SENSES.items()
        }
        self.samples = perform(exercises(load_material(None), 50, 5), 5)
        self.percepts = self.listen(PERCEPT, "percept")
        self.health = self.listen("diagnostic_msgs/msg/DiagnosticArray", "/diagnostics")

    def listen(self, type_name, topic):
        heard = []
        self.node.create_subscription(ros_type(type_name), topic, heard.append, 100)
        return heard

    def until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline
            rclpy.spin_once(self.node, timeout_sec=0.05)

    def call(self, name, type_name, /, **fields):
        client = self.node.create_client(ros_type(type_name), name)
        self.until(client.service_is_ready)
        future = client.call_async(ros_type(type_name).Request(**fields))
        self.until(future.done)
        return future.result()

    def play(self, seconds):
        for name, _, sample in islice(self.samples, 120 * seconds):
            self.outputs[name].publish(to_message(build, sample, sample.stamp))
            time.sleep(0.002)

    def statuses(self, node):
        return [status for array in self.health for status in array.status if status.name == f"/robot/{node}"]

    @contextmanager
    def graph(self, *arguments):
        self.health.clear()
        with subprocess.Popen(
            [COMMAND, "run", "--namespace", "robot", *arguments], stdout=subprocess.DEVNULL
        ) as process:
            try:
                self.until(lambda: self.statuses("binding") and all(self.statuses(f"{name}_sense") for name in SENSES))
                self.until(lambda: all(output.get_subscription_count() for output in self.outputs.values()))
                yield
            finally:
                process.terminate()
        assert process.returncode == 0


@pytest.fixture
def lab(taught, tmp_path, monkeypatch):
    folder = tmp_path / "multimodal_perception/robot"
    folder.mkdir(parents=True)
    shutil.copy(taught, folder / "autosave.safetensors")
    with private_domain() as domain:
        for name, value in (confinement(domain) | {"ROS_HOME": str(tmp_path)}).items():
            monkeypatch.setenv(name, value)
        rclpy.init()
        try:
            yield Lab(folder)
        finally:
            rclpy.shutdown()


def test_a_session_with_the_robot(lab):
    imagined = {name: lab.listen(sense.OUTPUT_TYPE, f"reconstruction/{name}") for name, sense in SENSES.items()}
    with lab.graph():
        lab.outputs["vision"].publish(build("sensor_msgs/msg/Image", height=9, width=9, encoding="rgb8"))
        lab.until(lambda: any("too short" in status.message for status in lab.statuses("vision_sense")))

        lab.play(6)
        lab.until(lambda: lab.percepts and all(imagined.values()))
        percept = lab.percepts[0]
        assert (percept.observed, percept.class_id >= 0) == (["joints", "vision", "audio"], True)
        assert imagined["joints"][0].joint_names == list(SENSES["joints"].names)
        assert np.ptp(imagined["vision"][0].data) > 100
        assert np.ptp(imagined["audio"][0].samples) > 0.5

        assert lab.call("name_episode", "multimodal_perception/srv/NameEpisode", name="that one").success
        assert lab.call(
            "name_concept", "multimodal_perception/srv/NameConcept", class_id=percept.class_id, name="first"
        ).success
        assert lab.call("imagine", "multimodal_perception/srv/Imagine", class_id=percept.class_id).success
        lab.until(lambda: len(imagined["vision"]) > 1)
        assert "no concept 999" in lab.call("imagine", "multimodal_perception/srv/Imagine", class_id=999).message

        assert not lab.call("save_model", MODEL_FILE, name="../escaped").success
        assert lab.call("save_model", MODEL_FILE, name="mine").success
        assert lab.call("reset_model", TRIGGER).success
        assert load_model(lab.folder / "replaced-1.safetensors").name_of(percept.class_id) == "first"
        assert not lab.call("imagine", "multimodal_perception/srv/Imagine", class_id=percept.class_id).success
        assert not lab.call("load_model", MODEL_FILE, name="absent").success
        assert lab.call("load_model", MODEL_FILE, name="mine").success

        assert lab.call("freeze", "std_srvs/srv/SetBool", data=True).success
        assert not lab.call("stop_episode", TRIGGER).success
        assert lab.call("start_episode", TRIGGER).success
        lab.play(12)
        assert lab.call("stop_episode", TRIGGER).success
        lab.play(1)
        lab.until(lambda: any(each.end - each.start > 10 for each in lab.percepts))

    saved, mine = (load_model(lab.folder / f"{name}.safetensors") for name in ("autosave", "mine"))
    assert saved.name_of(percept.class_id) == "first"
    assert saved.binder.state()["memory/seen"] == mine.binder.state()["memory/seen"] > 120
    assert not os.path.lexists(lab.folder.parent / "escaped.safetensors")


def test_a_retired_id_is_announced(lab, lesson):
    merges = lab.listen("multimodal_perception/msg/Merge", "merges")
    played = ["--source", lesson(120), "--rate", "0", "--domain", os.environ["ROS_DOMAIN_ID"], "--namespace", "robot"]
    for output in lab.outputs.values():
        lab.node.destroy_publisher(output)
    with subprocess.Popen([COMMAND, "run", *played], stdout=subprocess.DEVNULL) as process:
        try:
            lab.until(lambda: merges and any(merges[0].retired in percept.absorbed for percept in lab.percepts))
        finally:
            process.terminate()
    assert merges[0].heir != merges[0].retired
