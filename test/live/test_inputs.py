"""What the live nodes say of their inputs and their parameters."""

import json
import subprocess
import sys
import time

import numpy as np
import pytest
import yaml
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import qos_profile_sensor_data
from support import COMMAND, cli, running

from multimodal_perception.graph import NODE_NAMES
from multimodal_perception.nodes.messages import build, ros_type
from multimodal_perception.settings import load_config, read_parameters, with_parameters
from multimodal_perception.settings.loading import nested
from multimodal_perception.signals.encoding import IMAGE, to_message
from multimodal_perception.signals.samples import SECOND, Picture, Posture

NODE = [sys.executable, "-m", "multimodal_perception.nodes.sense", "--ros-args", "-r", "__ns:=/robot"]


def test_a_restless_sense_is_named_on_diagnostics(lab):
    lab.be_the_robot()
    still = dict.fromkeys(load_config().senses["joints"].names, 0.0)
    with lab.graph():
        for tick in range(400):
            posture = Posture(100 * SECOND + tick * SECOND // 50, still | {"r_elbow": np.sin(tick / 10)})
            lab.outputs["joints"].publish(to_message(build, posture, posture.stamp))
            time.sleep(0.005)
        said = "joints: it never rests: r_elbow keeps moving"
        lab.until(lambda: any(said in status.message for status in lab.statuses("binding")))


def test_check_lists_the_topics_and_advises_reliable_delivery_for_lost_frames(lab):
    camera = lab.node.create_publisher(ros_type(IMAGE), "camera/image_raw", qos_profile_sensor_data)
    lab.node.create_publisher(ros_type("std_msgs/msg/String"), "chatter", 1)
    pixels = np.tile(np.arange(240, dtype=np.uint8)[:, None, None], (2, 640, 3))
    command = [COMMAND, "check", "--namespace", "robot", "--seconds", "5", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as check:
        lab.until(camera.get_subscription_count)
        frame = to_message(build, Picture(0, pixels), 0)
        for _ in range(20):
            for _ in range(50):  # A burst that is longer than the queue.
                camera.publish(frame)
            time.sleep(0.05)
        said = json.loads(check.communicate(timeout=60)[0])
    assert said["topics"]["/robot/chatter"] == "std_msgs/msg/String"
    assert "set its publisher's reliability to reliable" in " ".join(said["streams"][1]["faults"])


def dumped_parameters(lab, *arguments):
    """Starts a node, and asks it what `ros2 param dump` asks."""
    with running(*NODE, *arguments):
        names = lab.call("sense/list_parameters", "rcl_interfaces/srv/ListParameters").result.names
        values = lab.call("sense/get_parameters", "rcl_interfaces/srv/GetParameters", names=names).values
    lab.until(lambda: not lab.node.count_services("/robot/sense/list_parameters"))
    return {"/robot/sense": {"ros__parameters": nested(dict(zip(names, map(plain, values), strict=True)), {})}}


def plain(value):
    value = parameter_value_to_python(value)
    return value.tolist() if hasattr(value, "tolist") else value


def test_a_nodes_dumped_parameters_give_its_configuration_again(lab, tmp_path):
    config, dump = tmp_path / "config.yaml", tmp_path / "dump.yaml"
    config.write_text("senses: {arm: {kind: joints, names: [a, b]}, force: {kind: vector}}\nepisodes: {gap: 2}")
    first, wanted = dumped_parameters(lab, "-p", f"config:={config}", "-p", "sense:=force"), load_config(config)
    config.unlink()
    dump.write_text(yaml.dump(first))
    assert dumped_parameters(lab, "--params-file", dump) == first
    assert with_parameters("whiteboard", read_parameters(dump, "robot", [*NODE_NAMES, "sense"])) == wanted


@pytest.mark.usefixtures("lab")
def test_a_missing_parameter_file_stops_a_node(tmp_path):
    said = cli(*NODE[1:], "--params-file", tmp_path / "absent.yaml", command=NODE[0], ok=False).stderr
    assert "absent.yaml" in said
