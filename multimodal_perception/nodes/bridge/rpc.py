"""All that the bridge ever says to the robot: it asks for axis names and, when told to, starts the microphone."""

from typing import Any

import yarp

_OK = 27503  # The vocab [ok]. asBool() is true of [fail] too.
_MAX_AXES = 256


def style(carrier: str = "tcp") -> Any:
    """Without a timeout, a frozen device would hang us."""
    result = yarp.ContactStyle()
    result.carrier, result.timeout, result.quiet = carrier, 1.0, True
    return result


def is_ok(value: Any) -> bool:
    return bool(value.asVocab32() == _OK)


def ask_axis_names(state_port: str) -> tuple[str, ...]:
    """Empty if the part does not answer, as from YARP 4 on."""
    port = f"{state_port.rpartition('/')[0]}/rpc:i"
    count = _ask(port, "[get] [axes]").get(2).asInt32()
    names = tuple(_ask(port, f"[get] [name] {axis}").get(2).asString() for axis in range(min(count, _MAX_AXES)))
    return names if all(names) and len(set(names)) == len(names) else ()


def start_microphone(audio_port: str) -> None:
    port = f"{audio_port.rpartition('/')[0]}/rpc"
    if not is_ok(_ask(port, "isRecording_RPC").get(1)):
        _ask(port, "startRecording_RPC")
        if not is_ok(_ask(port, "isRecording_RPC").get(1)):
            _ask(port, "start")  # Before YARP 3.10.


def _ask(port: str, request: str) -> Any:
    reply = yarp.Bottle()
    if (contact := yarp.Network.queryName(port)).isValid():
        yarp.Network.write(contact, yarp.Bottle(request), reply, style())
    return reply
