"""The world, built from icub-models' iCub with cameras: a fixed robot, its right eye, and a lesson's scenery."""

import subprocess
import xml.etree.ElementTree as xml
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from multimodal_perception.errors import UserError
from multimodal_perception.simulation.stage import (
    FOCAL_LENGTH,
    HEIGHT,
    NECK,
    PEN_IN_HAND,
    WIDTH,
)

WORLD, JOINTS_TOPIC, EYE_TOPIC = "lesson", "/icub/joints", "/icub/eye"
_MODEL = "iCub/robots/iCubGazeboV2_5_visuomanip/model.urdf"
_FIST = {f"r_hand_{finger}_{joint}_joint": 1.3 for finger in ("middle", "ring", "little") for joint in (1, 2, 3)}
_PEN_LENGTH = 0.09

_EYE = f"""
<gazebo reference="r_eye"><sensor name="eye" type="camera">
  <pose>0 0 0 0 {-np.pi / 2} {np.pi / 2}</pose>
  <topic>{EYE_TOPIC}</topic><update_rate>10</update_rate><always_on>1</always_on>
  <camera>
    <horizontal_fov>{2 * np.arctan(WIDTH / 2 / FOCAL_LENGTH)}</horizontal_fov><clip><near>0.05</near><far>5</far></clip>
    <image><width>{WIDTH}</width><height>{HEIGHT}</height><format>R8G8B8</format><anti_aliasing>1</anti_aliasing></image>
  </camera>
</sensor></gazebo>"""

# Without limits on the command, a large step overshoots and a joint sticks at its stop.
_CONTROLLER = """
<plugin filename="gz-sim-joint-position-controller-system" name="gz::sim::systems::JointPositionController">
  <joint_name>{joint}</joint_name><topic>{topic}</topic><initial_position>{angle}</initial_position>
  <use_velocity_commands>true</use_velocity_commands><cmd_max>3</cmd_max><cmd_min>-3</cmd_min>
</plugin>"""

_ENCODERS = """
<plugin filename="gz-sim-joint-state-publisher-system" name="gz::sim::systems::JointStatePublisher">
  <topic>{topic}</topic>{joints}
</plugin>"""

_ROOM = """
<sdf version="1.10"><world name="{name}">
  <physics name="lesson" type="ignored">
    <max_step_size>{step}</max_step_size><real_time_factor>{rate}</real_time_factor>
  </physics>
  <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
  <plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors">
    <render_engine>ogre2</render_engine>
  </plugin>
  {scenery}
</world></sdf>"""
_SCENE_FOR_WINDOW = '<plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>'


@dataclass(frozen=True)
class Stage:
    moving: dict[str, float]  # The joints that are not fixed, with their first angles.
    scenery: str  # As SDF.
    step: float  # Of the physics, in seconds.
    has_pen: bool = False


def command_topic(joint: str) -> str:
    return f"/icub/command/{joint}"


def write_world(folder: Path, environment: Mapping[str, str], stage: Stage, rate: float, window: bool) -> Path:
    models = (Path(share, _MODEL) for share in environment["GZ_SIM_RESOURCE_PATH"].split(":"))
    if (source := next((model for model in models if model.is_file()), None)) is None:
        raise UserError(f"{_MODEL} is not on GZ_SIM_RESOURCE_PATH; install icub-models from conda-forge")
    urdf = folder / "robot.urdf"
    urdf.write_bytes(xml.tostring(_robot(source, stage, window)))
    converted = subprocess.run(["gz", "sdf", "-p", urdf], env=environment, capture_output=True, text=True, timeout=120)
    if "<model" not in converted.stdout:
        raise UserError(f"Gazebo cannot convert the iCub model: {converted.stderr[-500:]}")
    (model,) = xml.fromstring(converted.stdout)
    for joint, angle in stage.moving.items():
        model.append(xml.fromstring(_CONTROLLER.format(joint=joint, topic=command_topic(joint), angle=angle)))
    joints = "".join(f"<joint_name>{joint}</joint_name>" for joint in stage.moving)
    model.append(xml.fromstring(_ENCODERS.format(topic=JOINTS_TOPIC, joints=joints)))
    room = xml.fromstring(_ROOM.format(name=WORLD, rate=rate, step=stage.step, scenery=stage.scenery))
    room[0].extend([model, *([xml.fromstring(_SCENE_FOR_WINDOW)] if window else [])])
    (folder / "world.sdf").write_bytes(xml.tostring(room))
    return folder / "world.sdf"


def _robot(source: Path, stage: Stage, whole_body: bool) -> xml.Element:
    """With no window, only an arm that holds a pen is drawn: that is what lets two cores keep real time."""
    robot = xml.parse(source).getroot()
    _remove(robot, "gazebo")  # YARP's plugins, and the other sensors.
    for link in robot.findall("link"):
        _remove(link, "collision")
        is_arm = link.attrib["name"].startswith(("r_upper_arm", "r_elbow", "r_forearm", "r_wrist", "r_hand"))
        if not (whole_body or (is_arm and stage.has_pen)):
            _remove(link, "visual")
    for joint in robot.findall("joint"):
        name = joint.attrib["name"]
        if name == "world_to_root_link_joint":
            _remove(joint, "origin")
        elif name not in stage.moving:
            _fix(joint, (NECK | _FIST).get(name, 0.0))
    robot.extend([xml.fromstring(_EYE), *(_pen() if stage.has_pen else ())])
    return robot


def _fix(joint: xml.Element, angle: float) -> None:
    joint.set("type", "fixed")
    origin, axis = joint.find("origin"), joint.find("axis")
    if angle and origin is not None and axis is not None:
        turn = Rotation.from_rotvec(angle * np.array(axis.attrib["xyz"].split(), float))
        before = Rotation.from_euler("xyz", np.array(origin.get("rpy", "0 0 0").split(), float))
        origin.set("rpy", as_text((before * turn).as_euler("xyz")))


def _pen() -> xml.Element:
    along = PEN_IN_HAND / np.linalg.norm(PEN_IN_HAND)
    turn, _ = Rotation.align_vectors([along], [(0, 0, 1)])
    return xml.fromstring(f"""
    <parts>
      <link name="pen"><visual>
        <geometry><cylinder radius="0.004" length="{_PEN_LENGTH}"/></geometry>
        <material name="pen"><color rgba="0.2 0.2 0.25 1"/></material>
      </visual></link>
      <joint name="grip" type="fixed">
        <parent link="r_hand_dh_frame"/><child link="pen"/>
        <origin xyz="{as_text(PEN_IN_HAND - along * _PEN_LENGTH / 2)}" rpy="{as_text(turn.as_euler("xyz"))}"/>
      </joint>
    </parts>""")


def _remove(parent: xml.Element, tag: str) -> None:
    for child in parent.findall(tag):
        parent.remove(child)


def as_text(values: object) -> str:
    return " ".join(map(str, np.ravel(np.asarray(values, float))))
