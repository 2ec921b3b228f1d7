"""What each kind of YARP port holds, as ROS messages."""

import array
import ctypes
import math
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

import numpy as np
import yarp

from multimodal_perception.errors import BadMessage
from multimodal_perception.nodes.bridge import rpc
from multimodal_perception.nodes.messages import build
from multimodal_perception.signals import bottles
from multimodal_perception.signals.encoding import AUDIO_CHUNK, IMAGE, to_header, to_message
from multimodal_perception.signals.icub import axis_names
from multimodal_perception.signals.samples import SECOND, Array, Posture, Reading


class Reader(ABC):
    carrier = "fast_tcp"
    backlog = 200  # When more messages than this wait, the oldest are dropped.
    silence_fix = "check its device"

    def __init__(self, source: str, settings: Any) -> None:
        self.source, self.settings = source, settings
        self.failures = 0  # How often data have come that its port could not read.

    def make_port(self) -> Any:
        return yarp.BufferedPortBottle()

    def prepare(self) -> None:  # noqa: B027
        """Called each time the port has been connected."""

    @abstractmethod
    def convert(self, data: Any, stamp: int) -> Any:
        """A stamp of 0 means that the source gave none."""


class JointsReader(Reader):
    """`state:o` holds positions. `stateExt:o` holds lists, each followed by a flag: positions, velocities and more."""

    _names: tuple[str, ...] = ()

    def prepare(self) -> None:
        self._names = self.settings.axes or rpc.ask_axis_names(self.source)

    def convert(self, data: Any, stamp: int) -> Any:
        extended = data.get(0).isList()
        if extended and data.get(1).isList():
            raise BadMessage("it sends sensors' measures, not joints; read it with a sense of `kind: vector`")
        if extended and not rpc.is_ok(data.get(1)):
            raise BadMessage("the robot marks its joint positions as invalid")
        angles = [math.radians(value) for value in _numbers(data.get(0).asList() if extended else data)]
        names = self._names or axis_names(self.source, len(angles))
        if len(names) != len(angles):
            raise BadMessage(f"it sends {len(angles)} positions for {len(names)} names; correct the sense's `axes`")
        message = to_message(build, Posture(stamp, dict(zip(names, angles, strict=True))), stamp)
        if extended and data.get(2).isList() and rpc.is_ok(data.get(3)):
            message.velocity = array.array("d", map(math.radians, _numbers(data.get(2).asList())))
        return message


class VectorReader(Reader):
    def convert(self, data: Any, stamp: int) -> Any:
        return to_message(build, Reading(stamp, _numbers(data)), stamp)


class CameraReader(Reader):
    """An RGB port turns a mono source into three equal channels, which is how we know one."""

    backlog = 15

    def make_port(self) -> Any:
        return yarp.BufferedPortImageRgb()

    def convert(self, data: Any, stamp: int) -> Any:
        width, height, step = data.width(), data.height(), data.getRowSize()
        if not width * height:
            raise BadMessage("it sends no pictures; is it a camera's port?")
        raw = (ctypes.c_uint8 * (height * step)).from_address(int(data.getRawImage()))
        rows, encoding = np.frombuffer(raw, np.uint8).reshape(height, step), "rgb8"
        pixels = rows[:, : 3 * width].reshape(height, width, 3)
        if all(
            (part[..., 0] == part[..., 1]).all() and (part[..., 0] == part[..., 2]).all()
            for part in (pixels[::16], pixels)
        ):
            rows, encoding = (
                pixels[..., 0],
                "mono8" if self.settings.bayer == "none" else f"bayer_{self.settings.bayer}8",
            )
        layout = {"height": height, "width": width, "encoding": encoding, "step": rows.shape[1]}
        return build(IMAGE, header=to_header(build, stamp), data=rows, **layout)


class MicrophoneReader(Reader):
    """YARP's Sound reads only what its own version writes. As a bottle, that of every version but 3.9 can be read."""

    carrier = "udp"  # Over TCP, a reader that hangs stops the microphone for everyone.
    silence_fix = (
        "its recorder needs `--send_sound_on_stop false`, and must be started: "
        "by `--start true`, or by the setting start_microphone"
    )

    def make_port(self) -> Any:
        return yarp.BufferedPortSound() if self.failures % 2 else yarp.BufferedPortBottle()

    def prepare(self) -> None:
        if self.settings.start_microphone:
            rpc.start_microphone(self.source)

    def convert(self, data: Any, stamp: int) -> Any:
        chunk = None
        if isinstance(data, yarp.Sound):
            values = data.sound2VecInterleaved()
            samples = np.fromiter(values, np.int16, len(values)) / np.float32(2**15)
            chunk = bottles.Chunk(samples, data.getFrequency(), data.getChannels())
        else:
            with suppress(ValueError, OverflowError):
                chunk = bottles.to_chunk(data.toString())
        if not (chunk and len(chunk.samples) and 0 < chunk.channels < 256 and chunk.sample_rate > 0):
            raise BadMessage("it sends no sound; is it a microphone's port?")
        began = max(stamp - len(chunk.samples) // chunk.channels * SECOND // chunk.sample_rate, 0)
        return build(AUDIO_CHUNK, header=to_header(build, began), **chunk._asdict())  # YARP stamps a chunk's end.


READERS: dict[str, type[Reader]] = {
    "joints": JointsReader,
    "vision": CameraReader,
    "audio": MicrophoneReader,
    "vector": VectorReader,
}


def _numbers(bottle: Any) -> Array:
    try:
        return bottles.to_values(bottle.toString())  # Far quicker than a call for each value.
    except ValueError:
        raise BadMessage("it does not send a list of numbers; is this the right port?") from None
