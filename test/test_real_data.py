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
