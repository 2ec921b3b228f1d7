import json
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support import cli, commands
from test_videos import film

from multimodal_perception import Perception
from multimodal_perception.evaluation.room import iou
from multimodal_perception.evaluation.scores import score
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.labels import read_labels
from multimodal_perception.recordings.percepts import Verdict
from multimodal_perception.signals.detections import to_detections
from multimodal_perception.signals.percept import Percept
from multimodal_perception.signals.samples import SECOND, Picture, Sound
from multimodal_perception.simulation.room import label_of, load_room_material, perform, showings
from multimodal_perception.simulation.room.bag import record_room
from multimodal_perception.simulation.room.camera import Camera

pytestmark = pytest.mark.data


def test_real_handwriting_and_speech_are_learned_in_one_pass(data, tmp_path):
    cli("simulate", "train", "--data", data, "--episodes", 300, cwd=tmp_path)
    cli("simulate", "test", "--data", data, "--episodes", 150, "--split", "test", "--seed", 1, cwd=tmp_path)
    cli("replay", "train", "--save", "model", cwd=tmp_path)
    cli("replay", "test", "--model", "model", "--frozen", "--out", "test.csv", cwd=tmp_path)
    scores = json.loads(cli("evaluate", "test.csv", "test/labels.csv", "--json", cwd=tmp_path).stdout)
    assert abs(scores["percepts"] - 150) <= 4
    assert scores["ari"] >= 0.9


def test_the_tutorial_learns_real_things_and_words_from_a_video_and_locates_one(data, tmp_path):
    things, material = ["ycup", "car", "tomato", "bball"], load_room_material(data, "train", "arabic")
    samples = [each for _, _, each in perform(showings(material, 80, 0, things=things), 0)]
    sounds = [each for each in samples if isinstance(each, Sound)]
    frames = [((each.stamp - sounds[0].stamp) / SECOND, each.pixels) for each in samples if isinstance(each, Picture)]
    film(tmp_path / "lesson.mp4", frames, np.concatenate([each.samples for each in sounds]), rate=sounds[0].rate)
    showing = next(x for x in showings(material, 40, 1, "still", things=things) if label_of(x).label == "ycup")
    label = label_of(showing)
    frame = min(Camera(0).film(showing), key=lambda each: abs(2 * each.stamp / SECOND - label.start - label.end))
    cv2.imwrite(tmp_path / "table.jpg", frame.pixels[..., ::-1])
    for words in commands("docs/phone-video.md", "sh"):
        if words[0] == "name":  # As the reader does, find the card of the yellow cup.
            robot = Perception.load(tmp_path / "room.safetensors")
            middles = {each.id: robot.imagine(each.id)["vision"].pixels[24:40, 24:40] for each in robot.concepts()}
            words[2] = max(middles, key=lambda at: middles[at].mean(axis=(0, 1)) @ [0, 1, -1])
        said = cli(*words, cwd=tmp_path).stdout
    assert "Its views and words" in (tmp_path / "room.html").read_text()
    assert iou([*map(float, said.split())], label.box) > 0.5

    record_room(tmp_path / "test", showings(load_room_material(data, "test", "arabic"), 24, 0, things=things), 0)
    robot = Perception.load(tmp_path / "room.safetensors")
    assert 3 <= len(robot.concepts()) <= 5  # Not every thing is found in so short a lesson.
    scores = score([*map(Verdict.of, robot.replay(tmp_path / "test", learn=False))], read_labels(tmp_path / "test"))
    assert min(scores.accuracy, scores.room.boxes_right, scores.room.heard_on_word, scores.room.cut_as_one) >= 0.5
    for concept in robot.concepts():
        imagined = robot.imagine(concept.id)
        assert 0.2 < len(imagined["audio"].samples) / imagined["audio"].rate < 0.7
        assert imagined["vision"].pixels.std() > 10


def test_detections_are_the_messages_of_vision_msgs(data):
    types = get_typestore(Stores.ROS2_JAZZY)
    for file in (data / "vision_msgs/msg").glob("*.msg"):
        types.register(get_types_from_msg(file.read_text(), f"vision_msgs/msg/{file.stem}"))

    def build(name, /, **fields):
        """Like rclpy, it lets fields be left out."""
        assert fields.keys() <= dict(types.fielddefs[name][1]).keys()
        return SimpleNamespace(**fields)

    cup = Percept(1.0, 1.0, 3, "cup", 0.9, [], 0.0, 0.0, ["vision"], "", [], box=[0.25, 0.5, 0.75, 1.0])
    (found,) = to_detections(build, [replace(cup, class_id=-1), cup], (640, 480)).detections
    assert (found.bbox.center.position.x, found.bbox.center.position.y) == (320, 360)
    assert (found.bbox.size_x, found.bbox.size_y, found.results[0].hypothesis.class_id) == (320, 240, "cup")


@pytest.mark.parametrize("name", ["mcap_talker", "sqlite3_talker"])
def test_rosbag2s_own_bags_are_read_whole(data, name):
    bag = Bag(data / "recordings/rosbag2" / name)
    assert [message.data for _, _, message in bag.read(["/topic"])] == [f"Hello, world! {index}" for index in range(10)]
    assert "no messages for any sense" in cli("replay", bag.path, ok=False).stderr


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_service_events_do_not_stop_a_read(data, storage):
    bag = Bag(data / f"recordings/rosbag2/{storage}_bag_with_topics_and_service_events")
    assert (len(list(bag.read(["/test_topic1", "/test_topic2"]))), bag.damage) == (2, [])
    assert "no messages for any sense" in cli("check", bag.path, ok=False).stderr


def test_a_real_icubs_dump_is_read_whole(data):
    folder = data / "recordings/icub_dump"
    joints = json.loads(cli("check", folder, "--json", ok=False).stdout)["streams"][0]
    assert joints["messages"] == len((folder / "right_arm/state/data.log").read_text().splitlines())
    assert (joints["size"], joints["units"], round(joints["rate"], -1)) == ("16 joints", "rad", 100)
    assert "no topic for the sense vision" in cli("replay", folder).stderr


def test_a_ros1_bag_of_bare_audio_says_what_it_lacks(data):
    bag = data / "recordings/ros1/wave.bag"
    assert "set the sense's pcm_rate" in cli("replay", bag, ok=False).stderr
    audio = json.loads(cli("check", bag, "--set", "senses.audio.pcm_rate=16000", "--json", ok=False).stdout)["streams"][
        2
    ]
    assert (audio["messages"], audio["faults"]) == (477, [])
