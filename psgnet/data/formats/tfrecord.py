"""TFRecord files of `tf.train.Example`, without TensorFlow.

A record is its length (8 bytes), a checksum of that (4), its payload, and a checksum of the payload (4).
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import google_crc32c
import numpy as np
from numpy.typing import NDArray

from psgnet.errors import InputError, reading

HEADER, FOOTER = struct.Struct("<QI"), struct.Struct("<I")
BYTES, FLOATS = 1, 2  # a feature's field numbers
VARINT, DELIMITED = 0, 2  # protobuf's wire types
FIXED_SIZES = {1: 8, 5: 4}  # bytes, for the others


@dataclass(frozen=True)
class Example:
    """Features are decoded only when asked for. One that is missing has no values."""

    features: dict[str, memoryview]

    def strings(self, key: str) -> list[bytes]:
        return [bytes(value) for value in self._values(key, BYTES)]

    def floats(self, key: str) -> NDArray[np.float32]:
        return np.frombuffer(b"".join(self._values(key, FLOATS)), "<f4")

    def _values(self, key: str, kind: int) -> Iterator[memoryview]:
        for values in _field(self.features.get(key, memoryview(b"")), kind):
            yield from _field(values, 1)


def record_offsets(path: Path) -> list[int]:
    """Where each record starts, from the headers alone."""
    offsets, offset = [], 0
    with reading(path, "TFRecords"), path.open("rb", buffering=0) as file:
        size = path.stat().st_size
        while offset < size:
            offsets.append(file.seek(offset))
            offset += HEADER.size + _payload_size(file.read(HEADER.size), path, offset) + FOOTER.size
    if offset > size:
        raise InputError(f"{path}: is cut short, in record {len(offsets)}")
    return offsets


def read_example(path: Path, offset: int) -> Example:
    with reading(path, "TFRecords", IndexError, KeyError, struct.error), path.open("rb") as file:
        file.seek(offset)
        payload = file.read(_payload_size(file.read(HEADER.size), path, offset))
        if FOOTER.unpack(file.read(FOOTER.size)) != (_checksum(payload),):
            raise InputError(f"{path}: the record at byte {offset} is damaged")
        entries = (dict(_fields(entry)) for table in _field(memoryview(payload), 1) for entry in _field(table, 1))
        return Example({str(entry[1], "utf-8"): entry.get(2, memoryview(b"")) for entry in entries})


def _payload_size(header: bytes, path: Path, offset: int) -> int:
    if len(header) < HEADER.size or HEADER.unpack(header)[1] != _checksum(header[:8]):
        raise InputError(f"{path}: has no record at byte {offset}, so it is damaged, compressed or not TFRecords")
    return HEADER.unpack(header)[0]


def _checksum(data: bytes) -> int:
    crc = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32


def _field(message: memoryview, wanted: int) -> Iterator[memoryview]:
    return (value for number, value in _fields(message) if number == wanted)


def _fields(message: memoryview) -> Iterator[tuple[int, memoryview]]:
    """The number and the bytes of each field of a protobuf message."""
    end = 0
    while end < len(message):
        tag, start = _varint(message, end)
        if tag % 8 == VARINT:
            end = _varint(message, start)[1]
        else:
            size, start = _varint(message, start) if tag % 8 == DELIMITED else (FIXED_SIZES[tag % 8], start)
            end = start + size
        yield tag // 8, message[start:end]


def _varint(message: memoryview, start: int) -> tuple[int, int]:
    """The value, and where it ends."""
    value, end = 0, start
    while True:
        value |= (message[end] & 127) << 7 * (end - start)
        end += 1
        if message[end - 1] < 128:
            return value, end
