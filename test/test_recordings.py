"""Recordings as labs really have them."""

import json
import logging
import shutil
import sqlite3
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from mcap.writer import CompressionType, Writer
from rosbags import rosbag1
from rosbags.rosbag2 import StoragePlugin
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support import ROOT, cli, json_lines, outline, rewritten

from multimodal_perception.errors import UserError
from multimodal_perception.pipeline import cut_episodes
from multimodal_perception.recordings import Collection, open_recording
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.deserialisers import deserialiser
from multimodal_perception.recordings.media import read_media
from multimodal_perception.recordings.percepts import Verdict, percept_writer, read_verdicts
from multimodal_perception.recordings.storage import Channel
from multimodal_perception.recordings.types import build, known_types
from multimodal_perception.settings import JointsSettings, load_config
from multimodal_perception.signals.encoding import JOINT_STATE, to_header
from multimodal_perception.signals.percept import PERCEPT, Percept
from multimodal_perception.signals.samples import SECOND, Sound


def messages(path):
    bag = Bag(path)
    return list(bag.read(bag.types))


def write_mcap(path, rows, definitions=True, types=None, **options):
    types, channels = types or known_types(), {}
    with path.open("wb") as file:
        writer = Writer(file, **options)
        writer.start()
        junk = writer.register_channel("/junk", "protobuf", writer.register_schema("x.Y", "protobuf", b"\xff\x00"))
        writer.add_message(junk, SECOND, b"\xff", SECOND)
        for topic, arrival, message in rows:
            if topic not in channels:
                text = types.generate_msgdef(message.__msgtype__, ros_version=2)[0] * definitions
                schema = writer.register_schema(message.__msgtype__, "ros2msg" * definitions, text.encode())
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], arrival, bytes(types.serialize_cdr(message, message.__msgtype__)), 0)
        writer.finish()
    return path


@pytest.mark.parametrize(
    "options",
    [{"compression": CompressionType.LZ4}, {"use_chunking": False}, {"definitions": False}, {"use_statistics": False}],
)
def test_a_bare_mcap_is_read_whatever_else_it_holds(lesson, tmp_path, options):
    assert outline(write_mcap(tmp_path / "bare.mcap", messages(lesson(2)), **options)) == outline(lesson(2))


def test_a_bag_written_topic_by_topic_is_read_in_order_of_time(lesson, tmp_path):
    path = write_mcap(tmp_path / "sorted.mcap", sorted(messages(lesson(2)), key=lambda row: row[0]))
    assert outline(path) == outline(lesson(2))


def test_a_split_bag_needs_no_metadata_and_survives_an_empty_part(lesson, tmp_path, caplog):
    rows = messages(lesson(2))
    for part in range(11):
        write_mcap(tmp_path / f"bag_{part}.mcap", rows[part * len(rows) // 11 : (part + 1) * len(rows) // 11])
    (tmp_path / "bag_11.mcap").touch()
    assert outline(tmp_path) == outline(lesson(2))
    assert "bag_11.mcap: it is empty" in caplog.text


@pytest.mark.parametrize("compression", [CompressionType.ZSTD, CompressionType.LZ4, CompressionType.NONE])
def test_an_mcap_cut_mid_chunk_replays_up_to_the_cut(lesson, tmp_path, caplog, compression):
    path = write_mcap(tmp_path / "cut.mcap", messages(lesson(2)), compression=compression, chunk_size=2**30)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    assert outline(path)[0] == outline(lesson(2))[0]
    assert "cut.mcap is cut short" in caplog.text


def test_a_damaged_chunk_costs_only_its_own_messages(lesson, tmp_path, caplog):
    path = shutil.copytree(lesson(2), tmp_path / "bag")
    (file,) = path.glob("*.mcap")
    data = bytearray(file.read_bytes())
    at = data.index(b"\x28\xb5\x2f\xfd", len(data) * 9 // 10)
    data[at : at + 4] = b"oops"
    file.write_bytes(data)
    assert outline(path)[0] == outline(lesson(2))[0]
    assert "damaged chunks" in caplog.text
    assert "but holds" in caplog.text


@pytest.fixture
def sqlite_bag(lesson, tmp_path):
    path = rewritten(lesson(2), tmp_path / "bag", lambda *row: [row], storage=StoragePlugin.SQLITE3)
    return next(path.glob("*.db3"))


def test_a_cut_sqlite_bag_replays_up_to_the_cut(lesson, sqlite_bag, caplog):
    sqlite_bag.write_bytes(sqlite_bag.read_bytes()[: sqlite_bag.stat().st_size * 7 // 10])
    assert outline(sqlite_bag.parent)[0] == outline(lesson(2))[0]
    assert "cut short" in caplog.text


def test_a_killed_recorders_log_is_read_and_left_alone(lesson, sqlite_bag):
    recorder = """
import os, sqlite3, sys
base = sqlite3.connect(sys.argv[1], isolation_level=None)
rows = base.execute("SELECT * FROM messages WHERE id > 700").fetchall()
base.executescript("DELETE FROM messages WHERE id > 700; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; BEGIN")
base.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
base.execute("COMMIT")
os._exit(0)
"""  # noqa: E501
    subprocess.run([sys.executable, "-c", recorder, sqlite_bag], check=True)
    before = {file: file.stat().st_mtime_ns for file in sqlite_bag.parent.iterdir()}
    assert outline(sqlite_bag) == outline(lesson(2))
    assert before == {file: file.stat().st_mtime_ns for file in sqlite_bag.parent.iterdir()}


def test_an_old_sqlite_bag_needs_no_definitions(lesson, sqlite_bag):
    base = sqlite3.connect(sqlite_bag)
    base.executescript("DROP TABLE message_definitions")
    base.close()
    assert outline(sqlite_bag) == outline(lesson(2))


IDL = """
#include "std_msgs/msg/Header.idl"
module multimodal_perception { module msg { struct AudioChunk {
  std_msgs::msg::Header header; uint32 sample_rate; uint8 channels; sequence<float> samples;
}; }; };
"""
SHORT = "Header header\nuint32 sample_rate\nuint8 channels\nfloat32[] samples"


@pytest.mark.parametrize(
    ("encoding", "sound", "standard"),
    [
        ("ros2idl", f"{'=' * 80}\nIDL: multimodal_perception/msg/AudioChunk{IDL}", "module sensor_msgs { @verbatim"),
        ("ros2idl", IDL, ""),
        ("ros2msg", SHORT, f"Header header\n{'=' * 80}\nMSG: std_msgs/Header\nuint32 seq\ntime stamp"),
    ],
)
def test_old_and_idl_definitions_open(lesson, sqlite_bag, encoding, sound, standard):
    base = sqlite3.connect(sqlite_bag)
    base.execute(
        "UPDATE message_definitions SET encoding = ?, "
        "encoded_message_definition = CASE WHEN topic_type LIKE '%AudioChunk' THEN ? ELSE ? END",
        (encoding, sound, standard),
    )
    base.commit()
    base.close()
    assert outline(sqlite_bag) == outline(lesson(2))


def test_a_ros1_bag_is_read(lesson, tmp_path):
    types, connections = get_typestore(Stores.ROS1_NOETIC), {}
    with rosbag1.Writer(tmp_path / "old.bag") as writer:
        for topic, arrival, message in messages(lesson(2)):
            if topic != "/audio":
                header = types.types["std_msgs/msg/Header"](0, message.header.stamp, "")
                old = types.types[message.__msgtype__](**vars(message) | {"header": header})
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, old.__msgtype__, typestore=types)
                writer.write(connections[topic], arrival, types.serialize_ros1(old, old.__msgtype__))
    assert [senses for _, senses in outline(tmp_path / "old.bag")] == [["joints", "vision"]] * 2


@given(
    st.lists(st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=9), max_size=5), st.text("ab", max_size=9)
)
def test_repeated_joint_states_are_read_as_rosbags_reads_them(names, frame):
    deserialise, random = deserialiser(Channel("/joints", JOINT_STATE, "", "cdr")), np.random.default_rng(0)
    for stamp, order in [(5, names), (2 * SECOND + 7, names), (9, names[::-1])]:
        header, values = to_header(build, stamp), random.normal(size=len(names))
        header.frame_id = frame
        sent = build(JOINT_STATE, header=header, name=order, position=values, velocity=values + 1, effort=np.empty(0))
        read = deserialise(memoryview(bytes(known_types().serialize_cdr(sent, JOINT_STATE))))
        assert (read.header, read.name, read.position.tolist()) == (header, order, values.tolist())


def write_dump(bag, folder, camera_ahead=0):
    ports = {"arm": "/icub/right_arm/stateExt:o", "eye": "/icub/cam/right", "mic": "/mic/audio:o"}
    lines = {name: [] for name in ports}
    for name, port in ports.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "info.log").write_text(f"Type: Bottle;\nStamp: rx;\n[0.5] {port} [connected]\n")
    for index, (topic, arrival, message) in enumerate(messages(bag)):
        time = arrival / SECOND
        if "joint" in topic:
            angles = " ".join(map(str, [*np.degrees(message.position).tolist(), *[0.0] * 9]))
            lines["arm"].append(f"{index} {time:.6f} ({angles}) [ok] (0.0) [fail]\n")
        elif "camera" in topic:
            cv2.imwrite(folder / f"eye/{index:08}.ppm", message.data.reshape(240, 320, 3)[..., ::-1])
            lines["eye"].append(f"{index} {time + camera_ahead:.6f} {index:08}.ppm [rgb]\n")
        else:
            samples = " ".join(map(str, np.tile(message.samples * 2**15, 2).astype(int).tolist()))
            lines["mic"].append(f"{index} {time:.6f} 1600 2 2 16000 ({samples})\n")
    for name in ports:
        (folder / name / "data.log").write_text("".join(lines[name]))
    return folder


@pytest.mark.parametrize("camera_ahead", [0, 400])
def test_a_dump_gives_the_features_of_the_bag(lesson, tmp_path, camera_ahead):
    config, dump = load_config(), write_dump(lesson(2), tmp_path, camera_ahead)
    dumped, bagged = (list(cut_episodes(open_recording(path, config), config)) for path in (dump, lesson(2)))
    assert [list(each.features) for each in dumped] == [["joints", "vision", "audio"]] * 2
    for name, features in bagged[1].features.items():
        assert dumped[1].features[name] == pytest.approx(features, abs=1e-3)


def test_a_killed_dumper_loses_only_its_last_line(lesson, tmp_path, caplog):
    dump = write_dump(lesson(2), tmp_path)
    (dump / "arm").rename(dump / "right_arm")
    (dump / "right_arm/info.log").write_text("")
    (dump / "right_arm/data.log").write_text((dump / "right_arm/data.log").read_text()[:-90])
    assert outline(dump) == outline(lesson(2))
    assert "middle of a line" in caplog.text


@given(
    st.lists(
        st.tuples(st.integers(0, 10**4), st.sampled_from([*"() \n-e9.[\0", "", "nan", "1e999", "../"])), max_size=6
    )
)
def test_a_damaged_dump_is_read_or_refused_but_never_crashes(tmp_path_factory, changes):
    folder, config = tmp_path_factory.mktemp("dump"), load_config()
    for name, payload in {
        "right_arm": "(1 2 3 4 5 6 7) [ok]",
        "mic": "2 2 1 8000 (5 -5)",
        "eye": "0.ppm [rgb]",
    }.items():
        text = "".join(f"{index} {1 + index / 100:.6f} {payload}\n" for index in range(4))
        for place, new in changes:
            text = text[: place % len(text)] + new + text[place % len(text) + 1 :]
        (folder / name).mkdir()
        (folder / name / "data.log").write_text(text)
    cv2.imwrite(folder / "eye/0.ppm", np.zeros((20, 20, 3), np.uint8))
    logging.disable()
    try:
        assert list(cut_episodes(open_recording(folder, config), config)) == []
    except UserError as error:
        assert str(folder) in str(error)
    finally:
        logging.disable(logging.NOTSET)


def test_a_folder_of_files_is_learned_and_scored(things, tmp_path):
    cli("replay", things, "--config", "scene", "--save", "model", cwd=tmp_path)
    cli("replay", things, "--model", "model", "--frozen", "--only", "audio", "--out", "heard.jsonl", cwd=tmp_path)
    assert len(json_lines(tmp_path / "heard.jsonl")) == 60
    assert json.loads(cli("evaluate", "heard.jsonl", things, "--json", cwd=tmp_path).stdout)["ari"] > 0.9


@pytest.mark.parametrize(
    "table", ["a.png,a.wav\nb.png,b.wav", "My things\r\n\r\nPhoto;Sound\r\na.png;a.wav\r\n;\r\nb.png;b.wav", None]
)
def test_files_are_paired_by_a_table_or_by_name(tmp_path, table):
    for name in ("a.png", "a.wav", "b.png", "b.wav"):
        (tmp_path / name).touch()
    if table:
        (tmp_path / "pairs.csv").write_text(table)
    rows = [files for _, files in Collection(tmp_path).assign(load_config("scene"))]
    assert rows == [{"vision": tmp_path / f"{name}.png", "audio": tmp_path / f"{name}.wav"} for name in "ab"]


@pytest.mark.parametrize(("table", "cause"), [("a.png,c.wav", "line 1: there is no file"), (None, "nothing pairs")])
def test_files_that_do_not_pair_are_refused(tmp_path, table, cause):
    (tmp_path / "a.png").touch()
    soundfile.write(tmp_path / "b.wav", np.zeros(9), 8000)
    if table:
        (tmp_path / "pairs.csv").write_text(table)
    with pytest.raises(UserError, match=cause):
        Collection(tmp_path)


@pytest.mark.parametrize(
    "text", ["time,a,b\n0,0.5,1\n0.5,-0.25,2\n", "Arm\n\nB;Time (s);A\r\n1;0;0,5\r\n\r\n2;0,5;-0,25\r\n"]
)
def test_a_trajectory_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "motion.csv").write_text(text)
    motion = read_media(tmp_path / "motion.csv", JointsSettings(names=("a", "b")), 15)
    assert (motion.times.tolist(), motion.positions.tolist()) == ([0, 0.5], [[0.5, 1], [-0.25, 2]])


PLAIN = Percept(1.5, 2.5, 3, "cup", 0.5, [0.25], 0.0, 0.0, ["vision"], "", [])
PLACED = replace(PLAIN, episode=7, box=[0.0, 0.25, 0.5, 1.0], heard=[1.8e9 + 0.001, 1.8e9 + 0.4])


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".mcap"])
def test_a_percepts_episode_box_and_word_are_read_back(tmp_path, suffix):
    with percept_writer(path := tmp_path / f"out{suffix}") as write:
        write(PLACED, dict)
        write(PLAIN, dict)
    assert read_verdicts(path) == [Verdict(1.5, 2.5, 3, 7, (*PLACED.box,), (*PLACED.heard,)), Verdict(1.5, 2.5, 3)]


def test_an_episodes_reconstructions_are_written_once(tmp_path):
    with percept_writer(tmp_path / "out.mcap") as write:
        for percept in (PLACED, replace(PLACED, class_id=4), replace(PLACED, episode=8, end=4.0)):
            write(percept, lambda: {"audio": Sound(0, np.zeros(9), 8000)})
    assert Bag(tmp_path / "out.mcap").counts == {"/percept": 3, "/reconstruction/audio": 2}
    assert Percept.from_message(messages(tmp_path / "out.mcap")[0][2]) == PLACED


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("old.jsonl", '{"start": 1.5, "end": 2.5, "class_id": 3, "confidence": 1, "novelty": 0}\n'),
        ("old.csv", "start,end,class_id,confidence,novelty\n1.5,2.5,3,1,0\n"),
    ],
)
def test_a_file_of_percepts_without_places_is_read_and_replaced(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    assert read_verdicts(path) == [Verdict(1.5, 2.5, 3)]
    with percept_writer(path) as write:
        write(PLACED, dict)
    assert read_verdicts(path)[0].episode == 7


@pytest.mark.parametrize("definitions", [True, False])
@pytest.mark.parametrize("sense", ["eye", "skin", "audio", "vision"])
def test_a_bag_of_percepts_without_places_is_read(tmp_path, definitions, sense):
    types = get_typestore(Stores.ROS2_JAZZY)
    types.register(get_types_from_msg((ROOT / "msg/Percept.msg").read_text().partition("int32 episode")[0], PERCEPT))
    values = vars(replace(PLAIN, observed=[sense]).to_message(build))
    old = types.types[PERCEPT](**{name: values[name] for name, _ in types.fielddefs[PERCEPT][1]})
    path = write_mcap(tmp_path / "old.mcap", [("/percept", SECOND, old)], definitions, types)
    assert read_verdicts(path) == [Verdict(1.5, 2.5, 3)]


@pytest.mark.parametrize("box", ["[0 1]", '"[0, 1]"', "0.5", '"[0, 0, 1, null]"'])
def test_a_box_that_is_not_four_numbers_is_refused(tmp_path, box):
    (tmp_path / "out.csv").write_text(f"start,end,class_id,box\n1,2,3,{box}\n")
    with pytest.raises(UserError, match="line 2, box"):
        read_verdicts(tmp_path / "out.csv")
