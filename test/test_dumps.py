"""The lines of each version of yarpdatadumper. test/robot/test_yarp.py runs the current one itself."""

import cv2
import numpy as np
import pytest

from multimodal_perception.errors import UserError
from multimodal_perception.recordings import open_recording
from multimodal_perception.recordings.topics import assign_topics
from multimodal_perception.settings import load_config, override
from multimodal_perception.signals.samples import SECOND, Reading

ARM = " ".join(str(10.0 * axis) for axis in range(16))


def dumped(folder, port, payload, times="7 {0:.6f}", stamp="Stamp: rx;\n", start=1.5e9):
    """`times` starts a line, and is given the sender's time and the dumper's."""
    folder = folder / port.strip("/").replace(":", "_")
    folder.mkdir(parents=True)
    (folder / "info.log").write_text(f"Type: Bottle;\n{stamp}[{start:.6f}] {port} [connected]\n")
    lines = (f"{times.format(start + index / 4, start + index / 4 + 0.125)} {payload}\n" for index in range(4))
    (folder / "data.log").write_text("".join(lines))
    return folder


def samples(folder):
    dump = open_recording(folder, load_config())
    return [sample for _, _, sample in dump.read(dump.types)]


@pytest.mark.parametrize("start", [20, 1.5e9])
@pytest.mark.parametrize(
    ("times", "stamp"),
    [
        ("7 {0:.6f}", ""),
        ("7 {0:.6f} {1:.6f}", ""),
        ("7 {0:.6f}", "Stamp: tx;\n"),
        ("7 {0:.6f} {1:.6f}", "Stamp: tx+rx;\n"),
        ("-1 0.000000 {0:.6f}", "Stamp: tx;\n"),
        ("-1 0.000000 {0:.6f}", ""),
    ],
)
def test_no_column_of_times_is_taken_for_a_joint(tmp_path, times, stamp, start):
    payload = " ".join(f"{10 * axis + 5:.6f}" for axis in range(16))
    last = samples(dumped(tmp_path, "/icub/right_arm/state:o", payload, times, stamp, start))[-1]
    assert last.stamp == pytest.approx((start + 0.75) * SECOND, abs=1000)
    assert (len(last.positions), last.positions["r_elbow"]) == (16, pytest.approx(np.radians(35)))


@pytest.mark.parametrize(
    "payload",
    [
        "3 1 2 8000 (4096 8192 -4096)",
        "3 4 2 8000 (4096 8192 -4096 4096 8192 -4096 4096 8192 -4096 4096 8192 -4096)",
        "3 2 2 8000 (4096 8192 -4096 4096 8192 -4096) ()",  # YARP 4 adds markers.
        "([mat] [mo16] (2 12 2 3 2) {0 16 0 32 0 240 0 16 0 32 0 240}) (8000)",  # Up to YARP 3.8.
    ],
)
def test_sound_is_read(tmp_path, payload):
    sound = samples(dumped(tmp_path, "/mic/audio:o", payload))[0]
    assert (sound.rate, sound.samples.tolist()) == (8000, [0.125, 0.25, -0.125])


@pytest.mark.parametrize("payload", ["00000000.ppm", "00000000.ppm [rgb]"])
def test_a_picture_needs_no_pixel_code(tmp_path, payload):
    folder = dumped(tmp_path, "/icub/cam/left", payload)
    cv2.imwrite(folder / "00000000.ppm", np.full((8, 8, 3), (30, 100, 200), np.uint8))
    assert [each.pixels[0, 0].tolist() for each in samples(folder)] == [[200, 100, 30]] * 4


@pytest.mark.parametrize(
    ("port", "payload"),
    [
        ("/icub/right_arm/analog:o", "1.0 2.0 3.0 4.0 5.0 6.0"),
        ("/icub/skin/right_forearm", "1 2 3 4 5 6"),
        ("/icub/right_arm/FT/measures:o", "() () () () (((1.0) 9.5)) (((2.0 3.0) 9.5) ((4.0 5.0 6.0) 9.5)) () ()"),
    ],
)
def test_a_sensor_on_an_arm_is_no_joint(tmp_path, port, payload):
    reading = samples(dumped(tmp_path, port, payload))[0]
    assert (type(reading), reading.values.tolist()) == (Reading, [1, 2, 3, 4, 5, 6])


def test_of_several_joint_ports_the_one_that_fits_is_taken_or_they_are_listed(tmp_path):
    def readers(**settings):
        config = override(load_config(), {"senses.joints.port": ""} | settings)
        return list(assign_topics(open_recording(tmp_path, config), config)[0])

    for part in ("left_arm", "right_arm", "torso"):
        dumped(tmp_path, f"/icub/{part}/state:o", ARM)
    assert readers() == ["/icub/right_arm/state:o"]
    assert readers(**{"senses.joints.names": ["l_elbow"]}) == ["/icub/left_arm/state:o"]
    with pytest.raises(UserError, match=r"several topics .*left_arm.*right_arm.*torso.* senses\.joints\.topic"):
        readers(**{"senses.joints.names": ["knee"]})
