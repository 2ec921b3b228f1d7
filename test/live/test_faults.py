"""The running graph under kills and floods. `make test-faults` floods for a whole minute."""

import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np

from multimodal_perception.models import load_model
from multimodal_perception.nodes.messages import build
from multimodal_perception.signals.encoding import to_message
from multimodal_perception.signals.samples import SECOND, Picture, Posture, Sound

FLOOD = float(os.environ.get("FLOOD_SECONDS", 8))


def children(process):
    ids = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return {Path(f"/proc/{each}/cmdline").read_text().split("__node:=")[1].split("\0")[0]: int(each) for each in ids}


def megabytes(process):
    return sum(int(Path(f"/proc/{each}/statm").read_text().split()[1]) for each in children(process).values()) / 256


def test_a_killed_binding_node_resumes_with_its_ids_and_names(lab, taught):
    autosave = shutil.copy(taught, lab.folder / "autosave.safetensors")
    lab.be_the_robot()
    with lab.graph("--set", "model.autosave=1", status=1) as process:
        lab.play(12)
        lab.until(lambda: len(lab.percepts) == 2)
        assert lab.call(
            "name_concept", "multimodal_perception/srv/NameConcept", class_id=lab.percepts[0].class_id, name="mine"
        ).success
        before = lab.call("list_concepts", "multimodal_perception/srv/ListConcepts")
        lab.wait(2.5)
        os.kill(children(process)["binding"], signal.SIGKILL)
        process.wait(30)
    assert load_model(autosave).history.episodes >= 122
    with lab.graph():
        after = lab.call("list_concepts", "multimodal_perception/srv/ListConcepts")
    assert (after.class_ids, after.names) == (before.class_ids, before.names)
    assert "mine" in after.names


def test_a_flood_is_counted_bounded_and_survived(lab, taught):
    """Ten times the iCub's rates. The vision node is also stopped for a while, so that there are drops to count."""
    shutil.copy(taught, lab.folder / "autosave.safetensors")
    lab.be_the_robot()
    random, sent = np.random.default_rng(0), 0
    frames = [np.full((240, 320, 3), level, np.uint8) for level in (90, 200)]
    posture = dict.fromkeys(load_model(taught).config.senses["joints"].names, 0.0)
    with lab.graph("--frozen") as process:
        lab.play(1)
        lab.wait(1)
        began, calm, vision, peak = time.monotonic(), megabytes(process), children(process)["vision_sense"], 0
        for tick in range(round(FLOOD * 1000)):
            stamp = 1000 * SECOND + tick * SECOND // 100
            samples = {"joints": Posture(stamp, posture)}
            if tick % 10 in (0, 3, 6):
                samples["vision"], sent = Picture(stamp, frames[tick // 500 % 2]), sent + 1
            if tick % 10 == 0:
                samples["audio"] = Sound(stamp, random.normal(0, 0.01, 4800), 48000)
            for name, sample in samples.items():
                lab.outputs[name].publish(to_message(build, sample, stamp))
            if tick % 500 == 0:
                os.kill(vision, signal.SIGSTOP if tick in (1000, 1500, 2000) else signal.SIGCONT)
                peak = max(peak, megabytes(process))
            time.sleep(max(began + tick / 1000 - time.monotonic(), 0))
        lasted = time.monotonic() - began
        lab.wait(5)
        counts = {value.key: value.value for value in lab.statuses("vision_sense")[-1].values}
        print(
            f"{lasted:.0f} s: {counts['dropped']} of {sent} frames dropped; {calm:.0f} MB before, at most {peak:.0f} MB"
        )
        assert int(counts["dropped"]) > 0
        assert int(counts["received"]) + int(counts["dropped"]) == sent + 10
        assert peak < calm + 300
        lab.percepts.clear()
        lab.play(17)
        lab.until(lambda: any(len(each.observed) == 3 and each.class_id >= 0 for each in lab.percepts))
