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
    count = "".join(_ask(port, "[get] [axes]")[2:3])
    axes = range(min(int(count), _MAX_AXES) if count.isdecimal() else 0)
    names = tuple("".join(_ask(port, f"[get] [name] {axis}")[2:3]) for axis in axes)
    return names if all(names) and len(set(names)) == len(names) else ()


def start_microphone(audio_port: str) -> None:
    port = f"{audio_port.rpartition('/')[0]}/rpc"
    if _ask(port, "isRecording_RPC")[1:] != ["ok"]:
        _ask(port, "startRecording_RPC")
        if _ask(port, "isRecording_RPC")[1:] != ["ok"]:
            _ask(port, "start")  # Before YARP 3.10.


def _ask(port: str, request: str) -> list[str]:
    """The items are copied: in the bindings, they do not outlive their bottle."""
    reply = yarp.Bottle()
    if (contact := yarp.Network.queryName(port)).isValid():
        yarp.Network.write(contact, yarp.Bottle(request), reply, style())
    return [reply.get(index).toString().strip('[]"') for index in range(reply.size())]
