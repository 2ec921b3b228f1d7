"""A rosbag2 sqlite3 file."""

import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from multimodal_perception.recordings.storage.contract import Channel, Storage


class SqliteFile(Storage):
    def __init__(self, file: Path, stack: ExitStack) -> None:
        super().__init__(file, stack)
        address = f"{file.resolve().as_uri()}?immutable=1"
        logs = [log for end in ("-wal", "-journal") if (log := Path(f"{file}{end}")).is_file() and log.stat().st_size]
        if logs:  # After a crash the last messages are in a log. Recovery writes, so it is done on a copy.
            folder = Path(stack.enter_context(TemporaryDirectory()))
            for each in (file, *logs):
                shutil.copyfile(each, folder / each.name)
            address = (folder / file.name).as_uri()
        self._base = base = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
        base.execute("PRAGMA writable_schema = ON")  # Opens a file that is shorter than its header says.
        definitions = {}
        with suppress(sqlite3.OperationalError):  # Bags before Iron have none.
            definitions = dict(base.execute("SELECT topic_type, encoded_message_definition FROM message_definitions"))
        for key, topic, kind, encoding in base.execute("SELECT id, name, type, serialization_format FROM topics"):
            self.channels[key] = Channel(topic, kind, definitions.get(kind, ""), encoding)
        try:
            for key, count in base.execute("SELECT topic_id, count(*) FROM messages NOT INDEXED GROUP BY topic_id"):
                self.channels[key].count = count
        except (sqlite3.DatabaseError, KeyError):
            self.damage = "is cut short or damaged, and is read up to there"
            for key, channel in self.channels.items():
                channel.count = sum(1 for _ in self.messages([key]))

    def messages(self, channels: Collection[int]) -> Iterator[tuple[int, int, bytes | memoryview]]:
        query = "SELECT timestamp, topic_id, data FROM messages {} WHERE +topic_id IN ({}) ORDER BY {}"
        keys = ", ".join(str(int(key)) for key in channels)
        if not self.damage:
            yield from self._base.execute(query.format("", keys, "timestamp"))
            return
        with suppress(sqlite3.DatabaseError):
            yield from self._base.execute(query.format("NOT INDEXED", keys, "id"))
