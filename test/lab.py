"""A lab's own program, which meets the nodes through topics and services."""

import subprocess
import time
from contextlib import contextmanager
from itertools import islice

import rclpy
from rclpy.qos import QoSProfile, ReliabilityPolicy
from support import COMMAND

from multimodal_perception.nodes.messages import build, ros_type
from multimodal_perception.settings import load_config
from multimodal_perception.signals.encoding import to_message
from multimodal_perception.signals.percept import PERCEPT
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.recording import load_material, perform

SENSES = load_config().senses
MODEL_FILE, TRIGGER = "multimodal_perception/srv/ModelFile", "std_srvs/srv/Trigger"
NAME_EPISODE = "multimodal_perception/srv/NameEpisode"


class Lab:
    def __init__(self, folder):
        self.folder, self.node = folder, rclpy.create_node("lab", namespace="robot")
        self.percepts = self.listen(PERCEPT, "percept")
        self.health = self.listen("diagnostic_msgs/msg/DiagnosticArray", "/diagnostics")
        self.outputs = {}

    def be_the_robot(self):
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

    def listen(self, type_name, topic, keep=lambda message: message, qos=500):
        heard = []
        self.node.create_subscription(ros_type(type_name), topic, lambda message: heard.append(keep(message)), qos)
        return heard

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            rclpy.spin_once(self.node, timeout_sec=0.05)

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def call(self, name, type_name, /, **fields):
        client = self.node.create_client(ros_type(type_name), name)
        self.until(client.service_is_ready)
        future = client.call_async(ros_type(type_name).Request(**fields))
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def play(self, seconds):
        for name, _, sample in islice(self.samples, 120 * seconds):
            self.outputs[name].publish(to_message(build, sample, sample.stamp))
            time.sleep(0.002)

    def statuses(self, node):
        return [status for array in self.health for status in array.status if status.name == f"/robot/{node}"]

    @contextmanager
    def graph(self, *arguments, status=0, senses=SENSES):
        self.health.clear()
        with subprocess.Popen(
            [COMMAND, "run", "--namespace", "robot", *arguments], stdout=subprocess.DEVNULL
        ) as process:
            try:
                self.until(lambda: self.statuses("binding") and all(self.statuses(f"{name}_sense") for name in senses))
                self.until(lambda: all(output.get_subscription_count() for output in self.outputs.values()))
                yield process
            finally:
                process.terminate()
        assert process.returncode == status
