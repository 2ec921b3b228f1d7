import json

import pytest
from support import cli

from multimodal_perception.recordings.bag import Bag

pytestmark = pytest.mark.data


def test_real_handwriting_and_speech_are_learned_in_one_pass(data, tmp_path):
    cli("simulate", "train", "--data", data, "--episodes", 300, cwd=tmp_path)
    cli("simulate", "test", "--data", data, "--episodes", 150, "--split", "test", "--seed", 1, cwd=tmp_path)
    cli("replay", "train", "--save", "model", cwd=tmp_path)
    cli("replay", "test", "--model", "model", "--frozen", "--out", "test.csv", cwd=tmp_path)
    scores = json.loads(cli("evaluate", "test.csv", "test/labels.csv", "--json", cwd=tmp_path).stdout)
    assert abs(scores["percepts"] - 150) <= 4
    assert scores["ari"] >= 0.9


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
