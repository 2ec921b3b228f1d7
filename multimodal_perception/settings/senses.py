"""The settings of each kind of sense."""

from typing import Annotated, ClassVar, Literal, TypeAlias, get_args

from pydantic import StringConstraints, field_validator, model_validator

from multimodal_perception.settings.section import Section, setting
from multimodal_perception.signals.encoding import AUDIO_CHUNK, FLOAT_ARRAY, IMAGE, JOINT_STATE, JOINT_TRAJECTORY
from multimodal_perception.signals.icub import RIGHT_ARM

AUTOENCODER = "autoencoder"

_ENCODER = (
    "`autoencoder`, which `train` fits; a pretrained model's folder, or its Hugging Face name with any `@revision`; "
    "or empty for none."
)
_TOPIC = "The input topic. In a recording, the only topic of a fitting type serves as well."
_PORT = "The YARP port that the bridge reads, or empty for none."


class JointsSettings(Section):
    MESSAGE_TYPES: ClassVar = (JOINT_STATE,)
    OUTPUT_TYPE: ClassVar = JOINT_TRAJECTORY

    kind: Literal["joints"] = setting("joints", "The kind of sense.", shapes=True)
    topic: str = setting("joint_states", _TOPIC)
    port: str = setting("/icub/right_arm/stateExt:o", f"{_PORT} Separate several parts' ports with spaces.")
    axes: tuple[str, ...] = setting((), "The names of all that port's axes. If empty, the bridge asks the robot.")
    degrees: bool | Literal["auto"] = setting(
        "auto", "Messages and files hold degrees, against the ROS convention. `auto` goes by the first positions."
    )
    names: tuple[str, ...] = setting(RIGHT_ARM, "The joints to follow.", shapes=True, min_length=1)
    steps: int = setting(48, "The length that a gesture is resampled to.", shapes=True, ge=4, le=1000)
    dead_band: float = setting(
        0.0,
        "Smaller changes of a joint are noise. At 0 it is 0.01, or less for a small, precise joint.",
        "rad, m",
        ge=0,
    )
    min_travel: float = setting(
        0.0, "A gesture moves some joint at least this far. At 0 it is 0.05, or likewise less.", "rad, m", ge=0
    )
    trim_reach: bool = setting(True, "Leave out the straight reach to a gesture and the return from it.", shapes=True)
    placed: bool = setting(True, "Keep the first posture and the duration beside the velocities.", shapes=True)

    @field_validator("names")
    @classmethod
    def _distinct(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(names)) < len(names):
            raise ValueError("a joint is listed twice")
        return names


class VisionSettings(Section):
    MESSAGE_TYPES: ClassVar = (IMAGE, "sensor_msgs/msg/CompressedImage")
    OUTPUT_TYPE: ClassVar = IMAGE

    kind: Literal["vision"] = setting("vision", "The kind of sense.", shapes=True)
    topic: str = setting("camera/image_raw", _TOPIC)
    port: str = setting("/icub/cam/left", _PORT)
    bayer: Literal["grbg", "rggb", "bggr", "gbrg", "none"] = setting(
        "grbg", "The colour mosaic of pictures that YARP labels mono, as it does the iCub's raw ones."
    )
    mode: Literal["whiteboard", "droniou2015", "frame", "things"] = setting(
        "frame",
        "`whiteboard` cuts out new ink; `droniou2015` does so by that paper's steps; `frame` takes the whole picture; "
        "`things` finds the things in a moving view.",
        shapes=True,
    )
    size: int = setting(32, "The side of the square picture that is kept.", "px", shapes=True, ge=8, le=128)
    encoder: str = setting("", _ENCODER, shapes=True)
    region: tuple[float, float, float, float] = setting(
        (0.0, 0.0, 1.0, 1.0), "The part of the frame to look at: left, top, right, bottom.", "share"
    )
    settle: float = setting(0.2, "How long the scene must be still before it is looked at.", "s", ge=0, le=5)
    contrast: float = setting(0.2, "How much darker than the board ink is, in some colour.", "share", gt=0, lt=1)

    @field_validator("region")
    @classmethod
    def _inside(cls, region: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
        left, top, right, bottom = region
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise ValueError("it needs 0 <= left < right <= 1 and 0 <= top < bottom <= 1")
        return region

    @model_validator(mode="after")
    def _encodable(self) -> "VisionSettings":
        if self.encoder == AUTOENCODER and self.size % 16:
            raise ValueError("the autoencoder needs a size that is a multiple of 16")
        if self.mode == "things" and self.encoder in ("", AUTOENCODER):
            raise ValueError("`mode: things` needs a pretrained encoder, as in the `room` preset")
        return self


class AudioSettings(Section):
    MESSAGE_TYPES: ClassVar = (
        AUDIO_CHUNK,
        "audio_common_msgs/msg/AudioStamped",
        "audio_common_msgs/msg/AudioDataStamped",
        "audio_common_msgs/msg/AudioData",
        "naoqi_bridge_msgs/msg/AudioBuffer",
        "std_msgs/msg/Int16MultiArray",
    )
    OUTPUT_TYPE: ClassVar = AUDIO_CHUNK
    INFO_TYPE: ClassVar = "audio_common_msgs/msg/AudioInfo"

    kind: Literal["audio"] = setting("audio", "The kind of sense.", shapes=True)
    topic: str = setting("audio", _TOPIC)
    port: str = setting("/microphone/audio:o", _PORT)
    start_microphone: bool = setting(False, "Let the bridge tell that port's recorder to start.")
    info_topic: str = setting("audio_info", "Where `AudioInfo` describes bare `AudioData`.")
    pcm_rate: int = setting(0, "The rate of `Int16MultiArray`, and of S16LE bytes with no `AudioInfo`.", "Hz", ge=0)
    pcm_channels: int = setting(1, "The channels of such data.", ge=1)
    mels: int = setting(32, "The number of mel bands.", shapes=True, ge=8, le=128)
    window: float = setting(0.032, "The length of a spectrogram frame.", "s", shapes=True, ge=0.02, le=0.2)
    hop: float = setting(0.01, "The time from one frame to the next.", "s", shapes=True, ge=0.005, le=0.05)
    steps: int = setting(32, "The length that a sound is brought to.", shapes=True, ge=4, le=1000)
    fit: Literal["stretch", "pad", "stream", "words"] = setting(
        "stretch",
        "Resample a sound; fill it up with silence; take its latest frames, at their true level; or find words in it.",
        shapes=True,
    )
    range: float = setting(45.0, "How far below a sound's peak its features reach.", "dB", shapes=True, ge=10, le=120)
    encoder: str = setting("", _ENCODER, shapes=True)
    max_frequency: float = setting(
        3800.0, "The top of the highest band. The default suits every recorder from 8 kHz.", "Hz", shapes=True, ge=1000
    )
    threshold: float = setting(6.0, "How far a sound must rise above the noise floor.", "dB", gt=0)

    @model_validator(mode="after")
    def _encodable(self) -> "AudioSettings":
        if self.encoder == AUTOENCODER and (self.fit != "stream" or self.window > 0.1 or self.steps * self.hop > 0.3):
            raise ValueError("the autoencoder needs `fit: stream`, a window up to 0.1 s, and steps x hop up to 0.3 s")
        if self.fit == "words" and self.encoder in ("", AUTOENCODER):
            raise ValueError("`fit: words` needs a pretrained encoder, as in the `room` preset")
        return self


class VectorSettings(Section):
    MESSAGE_TYPES: ClassVar = (
        FLOAT_ARRAY,
        *(f"std_msgs/msg/{kind}MultiArray" for kind in ("Float32", "Int32", "Int16", "UInt16", "UInt8")),
        "geometry_msgs/msg/WrenchStamped",
        "geometry_msgs/msg/Wrench",
    )
    OUTPUT_TYPE: ClassVar = FLOAT_ARRAY

    kind: Literal["vector"] = setting("vector", "The kind of sense.", shapes=True)
    topic: str = setting("vector", _TOPIC)
    port: str = setting("", _PORT)
    size: int = setting(6, "The values in a reading. A wrench has six.", shapes=True, ge=1, le=10_000)
    steps: int = setting(16, "The length that an activity is resampled to.", shapes=True, ge=2, le=1000)
    threshold: float = setting(0.0, "How far from rest a value is active. At 0 it is six times its noise.", ge=0)

    @model_validator(mode="after")
    def _bounded(self) -> "VectorSettings":
        if self.size * self.steps > 200_000:
            raise ValueError("size x steps is over the limit of 200,000")
        return self


SenseSettings: TypeAlias = JointsSettings | VisionSettings | AudioSettings | VectorSettings
SENSE_KINDS = tuple(each.model_fields["kind"].default for each in get_args(SenseSettings))
# A sense's name becomes part of node and topic names.
SenseName: TypeAlias = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*$")]
