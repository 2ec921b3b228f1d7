"""A ROS 1 bag."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path

from rosbags.rosbag1 import Reader

from multimodal_perception.recordings.storage.contract import Channel, Storage


class Ros1File(Storage):
    def __init__(self, file: Path, stack: ExitStack) -> None:
        super().__init__(file, stack)
        self._reader = stack.enter_context(Reader(file))
        for each in self._reader.connections:
            self.channels[each.id] = Channel(each.topic, each.msgtype, each.msgdef.data, "ros1", each.msgcount)

    def messages(self, channels: Collection[int]) -> Iterator[tuple[int, int, bytes | memoryview]]:
        wanted = [each for each in self._reader.connections if each.id in channels]
        return ((arrival, connection.id, data) for connection, arrival, data in self._reader.messages(wanted))
