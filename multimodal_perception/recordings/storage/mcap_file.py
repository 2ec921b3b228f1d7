"""An MCAP file (mcap.dev/spec), read from its start, so that it needs neither its index nor its end."""

import bisect
import io
import struct
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import lz4.frame
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode

from multimodal_perception.recordings.storage.contract import Channel, Storage

_MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # Opcode, length.
_MESSAGE = struct.Struct("<H4xQ8x")  # Channel, log time.
_CHUNK = struct.Struct("<Q8xQII")  # First log time, plain size, CRC, length of the compression's name.
_MAX_CHUNK = 2**31
_RUN = 2**20  # Messages outside chunks are read in runs of this many bytes.
_IS_MESSAGE = int(Opcode.MESSAGE)
_TIME = itemgetter(0)


class _Block(NamedTuple):
    """Records that lie together in the file."""

    earliest: int
    offset: int
    length: int
    compression: str = ""
    size: int = 0
    crc: int = 0


class McapFile(Storage):
    def __init__(self, file: Path, stack: ExitStack) -> None:
        super().__init__(file, stack)
        self._file = stack.enter_context(file.open("rb"))
        self._schemas: dict[int, records.Schema] = {}
        self._blocks: list[_Block] = []
        self._counts: dict[int, int] = {}
        if self._file.read(len(_MAGIC)) != _MAGIC:
            raise ValueError("it is empty, or is not an MCAP file")
        self._survey(file.stat().st_size)
        if not self._counts or self._counts.keys() - self.channels.keys():
            self._count()
        for key, channel in self.channels.items():
            channel.count = self._counts.get(key, 0)

    def messages(self, channels: Collection[int]) -> Iterator[tuple[int, int, bytes | memoryview]]:
        pending: list[tuple[int, int, memoryview]] = []
        for block in sorted(self._blocks):  # Their times may overlap.
            due = bisect.bisect_right(pending, block.earliest, key=_TIME)
            yield from pending[:due]
            del pending[:due]
            for opcode, body in self._records(block):
                if opcode == _IS_MESSAGE:
                    channel, time = _MESSAGE.unpack_from(body)
                    if channel in channels:
                        pending.append((time, channel, body[_MESSAGE.size :]))
            pending.sort(key=_TIME)
        yield from pending

    def _survey(self, size: int) -> None:
        """Find the blocks, and take the channels and their counts from the summary if there is one."""
        offset = len(_MAGIC)
        while len(head := self._read(offset, _RECORD.size + _CHUNK.size + 16)) >= _RECORD.size:
            opcode, length = _RECORD.unpack_from(head)
            start, offset = offset + _RECORD.size, offset + _RECORD.size + length
            if opcode == Opcode.FOOTER:
                return
            if opcode == Opcode.CHUNK and len(head) >= _RECORD.size + _CHUNK.size:
                earliest, plain, crc, named = _CHUNK.unpack_from(head, _RECORD.size)
                compression = head[_RECORD.size + _CHUNK.size :][:named].decode(errors="replace")
                start += _CHUNK.size + named + 8
                length = max(min(offset, size) - start, 0)
                self._blocks.append(_Block(earliest, start, length, compression, plain, crc * (offset <= size)))
            elif not opcode or offset > size:
                break
            elif opcode == Opcode.MESSAGE:
                self._extend_run(_MESSAGE.unpack_from(head, _RECORD.size)[1], start - _RECORD.size, offset)
            elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.STATISTICS):
                self._define(opcode, self._read(start, length))
            if offset > size:
                break
        self.damage = "is cut short, and is read up to the cut"

    def _extend_run(self, time: int, start: int, end: int) -> None:
        last = self._blocks[-1] if self._blocks else None
        if last and not last.size and last.offset + last.length == start and last.length < _RUN:
            self._blocks[-1] = _Block(min(last.earliest, time), last.offset, end - last.offset)
        else:
            self._blocks.append(_Block(time, start, end - start))

    def _count(self) -> None:
        self._counts = {}
        for block in self._blocks:
            for opcode, body in self._records(block):
                if opcode == _IS_MESSAGE:
                    channel = _MESSAGE.unpack_from(body)[0]
                    self._counts[channel] = self._counts.get(channel, 0) + 1
                else:
                    self._define(opcode, bytes(body))

    def _define(self, opcode: int, body: bytes) -> None:
        stream = ReadDataStream(io.BytesIO(body))
        if opcode == Opcode.SCHEMA:
            schema = records.Schema.read(stream)
            self._schemas[schema.id] = schema
        elif opcode == Opcode.CHANNEL:
            channel = records.Channel.read(stream)
            known = self._schemas.get(channel.schema_id)
            kind, definition = (known.name, known.data.decode(errors="replace")) if known else ("", "")
            if kind or channel.id not in self.channels:
                self.channels[channel.id] = Channel(channel.topic, kind, definition, channel.message_encoding)
        elif opcode == Opcode.STATISTICS:
            self._counts = dict(records.Statistics.read(stream).channel_message_counts)

    def _records(self, block: _Block) -> Iterator[tuple[int, memoryview]]:
        data, offset = memoryview(self._unpacked(block)), 0
        while offset + _RECORD.size <= len(data):
            opcode, length = _RECORD.unpack_from(data, offset)
            offset += _RECORD.size + length
            if offset > len(data) or not opcode:
                return
            yield opcode, data[offset - length : offset]

    def _unpacked(self, block: _Block) -> bytes:
        """As much of a cut chunk as can be had; nothing of a damaged one."""
        data, size = self._read(block.offset, block.length), min(block.size, _MAX_CHUNK)
        try:
            if block.compression == "zstd":
                data = zstandard.ZstdDecompressor().stream_reader(data).read(size)
            elif block.compression:
                data = lz4.frame.LZ4FrameDecompressor().decompress(data, size)
            if not block.crc or zlib.crc32(data) == block.crc:
                return data
        except (zstandard.ZstdError, RuntimeError):
            pass
        self.damage = "has damaged chunks, which are left out"
        return b""

    def _read(self, offset: int, length: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(length)
