"""The bridge against a real YARP name server and YARP's own fake devices."""

import json
import os
import re
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import find_peaks
from support import COMMAND, ROOT, cli, commands, running

from multimodal_perception.checking import check_recording
from multimodal_perception.evaluation.scores import score
from multimodal_perception.recordings import open_recording
from multimodal_perception.recordings.percepts import Verdict
from multimodal_perception.settings import load_config
from multimodal_perception.signals.decoding import to_picture
from multimodal_perception.signals.encoding import AUDIO_CHUNK, FLOAT_ARRAY, IMAGE, JOINT_STATE
from multimodal_perception.signals.icub import axis_names
from multimodal_perception.simulation import room
from multimodal_perception.simulation.kinematic import labels_of
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.recording import load_material

pytestmark = pytest.mark.robot

PREFIX = ROOT / ".conda/yarp"
AXES = (*axis_names("right_arm", 15), "sixth_finger")  # So that only the robot can have told its names.
WRAP = "yarpdev --device deviceBundler --wrapper_device"
CAMERA = f"{WRAP} frameGrabber_nws_yarp --attached_device fakeFrameGrabber --name /icub/cam/left --period 0.0333"
MICROPHONE = (
    f"{WRAP} audioRecorder_nws_yarp --attached_device fakeMicrophone --name /microphone --send_sound_on_stop false "
    "--min_samples_over_network 4000 --max_samples_over_network 4000 --AUDIO_BASE::rate 48000 "
    "--AUDIO_BASE::channels 2 --AUDIO_BASE::samples 48000 --driver_frame_size 480 --period 0.01"
)
INERTIAL = f"{WRAP} multipleanalogsensorsserver --attached_device fakeIMU --name /icub/right_arm/imu --period 10"
PROGRAMS = {
    "server": ["yarpserver --ip 127.0.0.1 --socket 10000 --write"],
    "joints": [
        f"{WRAP} controlBoard_nws_yarp --attached_device fakeMotionControl --name /icub/right_arm --period 0.01",
        *("--GENERAL::Joints", "16", "--GENERAL::AxisName", f"({' '.join(AXES)})"),
    ],
    "vision": [f"{CAMERA} --width 640 --height 480", "--mode", '"[line]"'],
    "audio": [f"{MICROPHONE} --start true"],
}
# As Sound::write has them: two frames of two channels at 8 kHz. Up to 3.8 that is an image, and 3.9's is no bottle.
SAMPLES = struct.pack("<4h", 4096, 8192, -4096, 16384)
IMAGE_HEADER = struct.pack("<3i4si4s9i", 256, 4, 9, b"mat", 9, b"mo16", 257, 5, 2, 8, 2, 2, 2, 12, 8)
SOUND_3_8 = struct.pack("<2i", 256, 2) + IMAGE_HEADER + SAMPLES + struct.pack("<3i", 257, 1, 8000)
SOUND_3_9 = struct.pack("<10i", 256, 4, 0, 2, 1, 2, 1, 2, 1, 8000) + SAMPLES
TOPICS = {
    "joints": (JOINT_STATE, "joint_states"),
    "vision": (IMAGE, "camera/image_raw"),
    "audio": (AUDIO_CHUNK, "audio"),
}


class FakeRobot:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"}
        self.environment |= {"PATH": f"{PREFIX}/bin:{os.environ['PATH']}", "YARP_DATA_DIRS": f"{PREFIX}/share/yarp"}
        self.processes = {}

    def start(self, name, *command):
        words, *more = command or PROGRAMS[name]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.processes[name] = subprocess.Popen([*words.split(), *more], cwd=self.folder, env=self.environment, **quiet)
        while name == "server" and "/root" not in self.yarp("name list"):
            time.sleep(0.1)

    def start_all(self):
        for name in PROGRAMS:
            self.start(name)

    def bridge(self, *settings):
        arguments = ["--ros-args", "-r", "__ns:=/robot", *(word for each in settings for word in ("-p", each))]
        self.processes["bridge"] = subprocess.Popen(
            [sys.executable, "-m", "multimodal_perception.nodes.bridge", *arguments]
        )
        return self.processes["bridge"]

    def dump(self, ports, seconds=3):
        """Runs yarpdatadumper on each port, with its options, and gives the folder."""
        for index, (port, options) in enumerate(ports.items()):
            while "This is" not in self.yarp(f"ping {port}"):
                assert all(process.poll() is None for process in self.processes.values())
            self.start(port, f"yarpdatadumper --name /dump/{index} --dir dump/{index} --connect {port} {options}")
        time.sleep(seconds)
        for port in ports:
            self.processes[port].send_signal(signal.SIGINT)
            self.processes.pop(port).wait(20)
        return self.folder / "dump"

    def kill(self, name):
        self.processes[name].kill()
        self.processes.pop(name).wait()

    def yarp(self, words, said=""):
        command = ["yarp", *words.split()]
        return subprocess.run(
            command, input=said, env=self.environment, capture_output=True, text=True, timeout=20
        ).stdout


@pytest.fixture
def robot(lab, tmp_path, monkeypatch):
    for name in ("CONFIG_HOME", "CONFIG_DIRS", "DATA_HOME", "RUNTIME_DIR"):
        monkeypatch.setenv(f"YARP_{name}", str(tmp_path))
    (tmp_path / "yarp.conf").write_text("127.0.0.1 10000\n")
    fake = FakeRobot(tmp_path)
    yield fake
    for name in list(fake.processes):
        fake.kill(name)


@pytest.fixture(scope="module")
def sender(tmp_path_factory):
    """Gives the command that sends some bytes on a port."""
    folder, libraries = tmp_path_factory.mktemp("sender"), PREFIX / "lib"
    flags = [f"-I{PREFIX}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lYARP_os", "-lYARP_init"]
    source = Path(__file__).with_name("yarp_sender.cpp")
    subprocess.run(["c++", "-std=c++17", source, "-o", folder / "sender", *flags], check=True)

    def command(port, data):
        (folder / "bytes").write_bytes(data)
        return "env", folder / "sender", port, folder / "bytes"

    return command


def arrivals(lab):
    return {name: lab.listen(*topic, keep=lambda _: time.monotonic()) for name, topic in TOPICS.items()}


def counts(lab):
    return {value.key: int(value.value) for value in lab.statuses("bridge")[-1].values}


def test_known_angles_pixels_and_tones_arrive_and_nothing_is_commanded(robot, lab, tmp_path):
    heard = {name: lab.listen(*topic) for name, topic in TOPICS.items()}
    bridge = robot.bridge()  # Before even the name server.
    lab.until(lambda: any("name server does not answer" in status.message for status in lab.statuses("bridge")))
    robot.start("server")
    robot.start("joints")
    robot.start("vision", f"{CAMERA} --width 322 --height 240", "--mode", '"[ball]"')  # Its rows are padded.
    robot.start("audio")
    lab.until(lambda: all(heard.values()))
    assert "[ok]" in robot.yarp("rpc /icub/right_arm/rpc:i", "set pos 3 45\n")
    lab.until(lambda: heard["joints"][-1].position[3] == pytest.approx(np.pi / 4))

    state, sound, picture = heard["joints"][-1], heard["audio"][-1], to_picture(heard["vision"][-1], 0)
    assert (state.name, len(state.velocity)) == (list(AXES), 16)
    assert state.header.stamp.sec == pytest.approx(time.time(), abs=3)
    assert (picture.pixels.shape, heard["vision"][-1].step) == ((240, 322, 3), 968)
    ball = np.argwhere((picture.pixels == (0, 255, 0)).all(axis=2))
    assert np.ptp(ball, axis=0) == pytest.approx([30, 30], abs=3)
    spectra = np.abs(np.fft.rfft(np.reshape(sound.samples, (-1, 2)), axis=0))
    assert spectra.argmax(axis=0) * sound.sample_rate / (len(sound.samples) / 2) == pytest.approx([440, 885], abs=20)
    assert np.max(sound.samples) == pytest.approx(32000 / 2**15, abs=0.01)

    assert "multimodal_perception" in robot.yarp("ping /icub/right_arm/stateExt:o")
    for port in ("/icub/right_arm/command:i", "/icub/right_arm/rpc:i"):
        assert f"This is {port}" in (said := robot.yarp(f"ping {port}").replace('"', ""))
        assert len(re.findall("input connection", said)) == 1  # The ping's own.

    kinds = {"/icub/right_arm/stateExt:o": "bottle", "/microphone/audio:o": "bottle", "/icub/cam/left": "image"}
    folder = robot.dump({port: f"--type {kind} --txTime --rxTime" for port, kind in kinds.items()})
    dump = open_recording(folder, load_config())
    last = {topic: sample for topic, _, sample in dump.read(dump.types)}
    assert last["/icub/right_arm/stateExt:o"].positions["r_elbow"] == pytest.approx(np.pi / 4)
    assert (last["/microphone/audio:o"].rate, last["/icub/cam/left"].pixels.shape) == (48000, (240, 322, 3))

    bridge.send_signal(signal.SIGINT)
    assert bridge.wait(10) == 0


def test_bayer_comes_in_colour_and_the_microphone_starts_only_when_asked(robot, lab):
    heard = {name: lab.listen(*topic) for name, topic in TOPICS.items()}
    robot.start("server")
    robot.start("vision", f"{CAMERA} --width 320 --height 240 --capabilities RAW --bayer true", "--mode", '"[ball]"')
    robot.start("audio", MICROPHONE)
    said = json.loads(
        cli("check", "--source", "yarp", "--namespace", "robot", "--json", "--seconds", 6, ok=False).stdout
    )
    faults = [" ".join(each["faults"]) for each in said["streams"]]
    assert ("there is no port /icub/right_arm" in faults[0], faults[1], "start_microphone" in faults[2]) == (
        True,
        "",
        True,
    )
    lab.wait(0.5)
    assert not heard["audio"]

    robot.bridge("senses.audio.start_microphone:=true")
    lab.until(lambda: heard["audio"] and heard["vision"])
    pixels = to_picture(heard["vision"][-1], 0).pixels
    assert heard["vision"][-1].encoding == "bayer_grbg8"
    assert (pixels == (0, 255, 0)).all(axis=2).sum() > 400

    robot.processes["first bridge"] = robot.processes["bridge"]
    robot.bridge()
    lab.until(lambda: any("another bridge" in status.message for status in lab.statuses("bridge")))


def test_sound_of_one_two_and_four_channels_is_read_live_and_dumped(robot, lab, tmp_path):
    """Channel n of the fake microphone has a tone of n times 440 Hz."""
    ports = {channels: f"/mic{channels}/audio:o" for channels in (1, 2, 4)}
    senses = {f"ear{n}": {"kind": "audio", "topic": f"ear{n}", "port": port} for n, port in ports.items()}
    (tmp_path / "ears.json").write_text(json.dumps({"senses": senses}))
    heard = {channels: lab.listen(AUDIO_CHUNK, f"ear{channels}") for channels in ports}
    robot.start("server")
    for channels in ports:
        device = MICROPHONE.replace("/microphone", f"/mic{channels}").replace("channels 2", f"channels {channels}")
        robot.start(f"mic{channels}", f"{device} --start true")
    robot.bridge(f"config:={tmp_path / 'ears.json'}")
    lab.until(lambda: all(heard.values()))
    dump = open_recording(robot.dump(dict.fromkeys(ports.values(), "")), load_config())

    for channels, port in ports.items():
        tones, live = 440 * np.arange(1, channels + 1), heard[channels][-1]
        assert (live.sample_rate, live.channels, len(live.samples)) == (48000, channels, 4000 * channels)
        spectra = np.abs(np.fft.rfft(np.reshape(live.samples, (-1, channels)), axis=0))
        assert 12 * spectra.argmax(axis=0) == pytest.approx(tones, rel=0.03)
        *_, (_, _, dumped) = dump.read([port])
        assert (dumped.rate, len(dumped.samples)) == (48000, 4000)
        spectrum = np.abs(np.fft.rfft(dumped.samples))
        assert 12 * find_peaks(spectrum, height=spectrum.max() / 3)[0] == pytest.approx(tones, rel=0.03)


def test_a_measures_port_is_a_vector_live_and_dumped(robot, lab, tmp_path):
    """The fake IMU gives its gyroscope, accelerometer, magnetometer and orientation, and turns a degree at a time."""
    port = "/icub/right_arm/imu/measures:o"
    (tmp_path / "imu.yaml").write_text(f"senses: {{imu: {{kind: vector, size: 12, port: '{port}'}}}}")
    heard = lab.listen(FLOAT_ARRAY, "vector")
    robot.start("server")
    robot.start("imu", INERTIAL)
    robot.bridge(f"config:={tmp_path / 'imu.yaml'}")
    lab.until(lambda: len(heard) > 50)
    folder = robot.dump({port: "--txTime"})
    dump = open_recording(folder, load_config())
    assert dump.types == {port: FLOAT_ARRAY}
    for rows in ([each.data for each in heard], [sample.values for _, _, sample in dump.read([port])]):
        rows = np.array(rows)
        assert rows.shape[1] == 12
        assert np.median(np.linalg.norm(rows[:, 3:6], axis=1)) == pytest.approx(9.81, abs=0.01)
        assert np.array_equal(rows[:, :3], rows[:, :3].round()) and np.ptp(rows[:, 0]) > 10
    (found,) = check_recording(dump, load_config(tmp_path / "imu.yaml"))
    assert (found.topic, found.size, found.rate) == (port, "12 values", pytest.approx(100, rel=0.3))


def test_a_video_and_a_port_with_no_stamps_are_dumped(robot, sender):
    robot.start("server")
    robot.start("vision", f"{CAMERA} --width 320 --height 240", "--mode", '"[ball]"')
    robot.start("skin", *sender("/skin:o", struct.pack("<2i3d", 266, 3, 1.5, 2.5, 3.5)))
    dump = open_recording(robot.dump({"/icub/cam/left": "--type video", "/skin:o": "--txTime"}), load_config())
    pictures, readings = ([row[2] for row in dump.read([port])] for port in ("/icub/cam/left", "/skin:o"))
    assert len(pictures) > 20
    assert all((each.pixels == (0, 255, 0)).all(axis=2).sum() > 100 for each in pictures)
    assert readings[-1].values.tolist() == [1.5, 2.5, 3.5]
    assert readings[-1].stamp / 1e9 == pytest.approx(time.time(), abs=20)


def test_an_older_microphone_is_read_and_an_unreadable_one_is_not_called_stopped(robot, lab, sender):
    heard = lab.listen(*TOPICS["audio"])
    robot.start("server")
    robot.start("audio", *sender("/microphone/audio:o", SOUND_3_8))
    robot.bridge()
    lab.until(lambda: heard and lab.statuses("bridge"))
    assert (heard[0].sample_rate, heard[0].channels, list(heard[0].samples)) == (8000, 2, [0.125, -0.125, 0.25, 0.5])
    robot.kill("audio")
    robot.start("audio", *sender("/microphone/audio:o", SOUND_3_9))
    lab.until(lambda: "the versions of YARP differ" in lab.statuses("bridge")[-1].message)
    assert "start_microphone" not in lab.statuses("bridge")[-1].message


def test_full_rates_and_restarts(robot, lab):
    heard = arrivals(lab)
    robot.start("server")
    bridge = robot.bridge()
    # Our port is the first, so a restarted name server would give its number to a device.
    lab.until(lambda: "percept:o" in robot.yarp("name list"))
    for name in TOPICS:
        robot.start(name)
    lab.until(lambda: all(heard.values()))
    lab.wait(2)

    def tally():
        reports = len(lab.statuses("bridge"))
        lab.until(lambda: len(lab.statuses("bridge")) > reports)
        return time.monotonic(), counts(lab), {name: len(times) for name, times in heard.items()}

    (began, before, had), _, (ended, after, has) = tally(), lab.wait(12), tally()
    for name, rate in {"joints": 100, "vision": 30, "audio": 12}.items():
        port = load_config().senses[name].port
        received, lost = (after[f"{port} {key}"] - before[f"{port} {key}"] for key in ("received", "lost"))
        print(f"{name}: {has[name] - had[name]} on ROS of {received + lost} sent in {ended - began:.1f} s")
        assert has[name] - had[name] >= 0.99 * (received + lost) - 2 > 0.8 * rate * (ended - began)

    def flows_again(name):
        port = load_config().senses[name].port
        lab.until(lambda: "This is" in robot.yarp(f"ping {port}"))
        ready = time.monotonic()
        lab.until(lambda: heard[name][-1] > ready + 0.5, seconds=5)

    for name in TOPICS:
        robot.kill(name)
        robot.start(name)
        flows_again(name)
    for name in PROGRAMS:
        robot.kill(name)
    lab.wait(3)
    robot.start_all()
    for name in TOPICS:
        flows_again(name)
    robot.kill("server")
    robot.start("server")
    restarted = time.monotonic()
    lab.until(lambda: all(times[-1] > restarted + 1 for times in heard.values()), seconds=5)
    lab.until(lambda: "/multimodal_perception/robot/percept:o" in robot.yarp("name list"), seconds=5)
    assert bridge.poll() is None
    ours = re.findall(r"/multimodal_perception\S* ip 127.0.0.1 port (\d+)", robot.yarp("name list"))
    assert min(map(int, ours)) > 20000


def test_a_hung_bridge_does_not_stall_the_microphone(robot, lab, tmp_path):
    heard = arrivals(lab)
    robot.start("server")
    robot.start("audio")
    bridge = robot.bridge()
    lab.until(lambda: heard["audio"])
    robot.start("other", "yarpdatadumper --name /other --dir other --connect /microphone/audio:o")
    bridge.send_signal(signal.SIGSTOP)
    time.sleep(5)
    robot.processes["other"].send_signal(signal.SIGINT)
    robot.processes.pop("other").wait(20)
    assert len((tmp_path / "other/data.log").read_text().splitlines()) > 3 * 12
    assert "using udp" in robot.yarp("ping /microphone/audio:o")


def test_a_lesson_over_yarp_is_learned(robot, lab):
    robot.start("server")
    episodes = 140
    with lab.graph("--source", "yarp", "--set", "senses.joints.port=/icub/right_arm/state:o"):
        lab.until(lambda: all(lab.node.count_subscribers(f"/robot/{topic}") for _, topic in TOPICS.values()))
        lab.until(lambda: "percept:o" in robot.yarp("name list"))
        command = [sys.executable, Path(__file__).with_name("yarp_lesson.py"), str(episodes), "8"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | {"YARP_QUIET": "1"}
        ) as teacher:
            try:
                lab.until(lambda: len(lab.percepts) >= episodes - 1, seconds=400)
                on_yarp = teacher.communicate(timeout=30)[0]
            finally:
                teacher.kill()
        lab.wait(4)
    labels = labels_of(exercises(load_material(None), episodes, 0))[-40:]
    scores = score([Verdict(each.start, each.end, each.class_id) for each in lab.percepts], labels)
    print(f"ARI {scores.ari:.3f} on the last {len(labels)} of {len(lab.percepts)} percepts")
    assert scores.ari >= 0.9
    assert re.findall(r"\(class_id (-?\d+)\)", on_yarp)[:100] == [str(each.class_id) for each in lab.percepts[:100]]


def test_the_first_days_tutorial_in_a_room_over_yarp(robot, lab, tmp_path):
    check, run, teach, locate, *rest = commands("docs/first-day.md", "console")
    sender, own = [sys.executable, Path(__file__).with_name("yarp_lesson.py")], ["--namespace", "robot"]
    robot.start("server")
    with running(*sender, 8, 1, "room", "deaf", YARP_QUIET="1"):
        assert "320x240" in cli(*check).stdout
    with lab.graph(*run[1:], senses=["vision", "audio"]):
        lab.until(lambda: "percept:o" in robot.yarp("name list"))
        with running(*sender, 48, 1, "room", YARP_QUIET="1"):
            lab.until(lambda: sum("audio" in each.observed for each in lab.percepts) >= 4, seconds=120)
            heard = [each for each in lab.percepts if "audio" in each.observed][:4]

            def is_located():
                """The lesson does not wait, so a thing that has been taught may be gone before it is looked for."""
                cli(*teach, *own)
                return subprocess.run([COMMAND, *locate, *own], capture_output=True).stdout.count(b".") == 4

            lab.until(is_located, seconds=120)
        assert "cup" in "".join(cli(*words, *own, cwd=tmp_path).stdout for words in rest)
    assert "Its views and words" in (tmp_path / "icub.html").read_text()
    for percept, label in zip(heard, room.labels_of(room.showings(room.load_room_material(None), 48, 0)), strict=False):
        assert (percept.start, percept.end) == pytest.approx((label.start, label.end), abs=0.35)
        assert percept.observed == ["vision", "audio"]
