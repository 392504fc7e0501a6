"""One known scene, and encoders that are written from each format's description."""

import io
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from PIL import Image
from solids import draw, random_solids

from psgnet.data.camera import Camera

EXAMPLE_PROTO = """
name: "example.proto" syntax: "proto3"
message_type { name: "Bytes" field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_BYTES } }
message_type { name: "Floats" field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_FLOAT } }
message_type { name: "Ints" field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_INT64 } }
message_type {
  name: "Feature"
  field { name: "bytes" number: 1 type_name: "Bytes" }
  field { name: "float" number: 2 type_name: "Floats" }
  field { name: "int" number: 3 type_name: "Ints" }
}
message_type {
  name: "Entry" field { name: "key" number: 1 type: TYPE_STRING } field { name: "value" number: 2 type_name: "Feature" }
}
message_type { name: "Features" field { name: "feature" number: 1 label: LABEL_REPEATED type_name: "Entry" } }
message_type { name: "Example" field { name: "features" number: 1 type_name: "Features" } }
"""
COLOURS = np.array([(0, 0, 0), (255, 0, 1), (0, 255, 1), (1, 2, 3), (200, 200, 200), (9, 0, 0)], np.uint8)


@pytest.fixture(scope="session")
def known():
    def make(fov=54.43222):
        random = np.random.default_rng(5)
        frame, ids = draw(random_solids(random), Camera(fov), (24, 32), random)
        assert ids.max() >= 3
        return SimpleNamespace(
            **vars(frame),
            fov=fov,
            ids=ids,
            id_colours=COLOURS[ids],
            normal_colours=np.rint((frame.normals + 1) * 127.5).astype(np.uint8),
            packed_depth=lambda far: in_three_bytes(np.rint(frame.depth.astype(float) / far * 2**24)),
        )

    return make


def in_three_bytes(numbers):
    return np.stack([numbers // 65536, numbers // 256 % 256, numbers % 256], axis=-1).astype(np.uint8)


@pytest.fixture
def reads_back():
    def check(clip, scene, metres=1e-4, passes=("depth", "normals", "ids"), background=True):
        frame = next(clip.frames(geometry=True))
        assert (frame.rgb == scene.rgb).all()
        assert next(clip.frames()).depth is None
        if "depth" in passes:
            assert clip.has_depth
            assert clip.camera.fov_y_degrees == pytest.approx(scene.fov, abs=1e-3)
            np.testing.assert_allclose(frame.depth, scene.depth, atol=metres)
        if "normals" in passes:
            np.testing.assert_allclose(frame.normals, scene.normals, atol=0.015)
        if "ids" in passes:
            ids = clip.true_ids(frame.name)
            pairs = set(zip(ids.flat, scene.ids.flat, strict=True))
            assert len(pairs) == len(set(ids.flat)) == len(set(scene.ids.flat))
            assert ((ids == 0) == (background & (scene.ids == 0))).all()

    return check


@pytest.fixture
def png():
    """png(pixels) is a PNG file's bytes, and png(pixels, path) writes them."""

    def encode(pixels, path=None):
        Image.fromarray(pixels).save(buffer := io.BytesIO(), "PNG")
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(buffer.getvalue())
        return buffer.getvalue()

    return encode


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


@pytest.fixture(scope="session")
def write_records():
    """write_records(path, records): each record is a dict of lists of bytes, floats or ints."""
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(EXAMPLE_PROTO, descriptor_pb2.FileDescriptorProto()))
    example = message_factory.GetMessageClass(pool.FindMessageTypeByName("Example"))

    def write(path, records):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for record in records:
                entries = [{"key": key, "value": {type(v[0]).__name__: {"value": v}}} for key, v in record.items()]
                payload = example(features={"feature": entries}).SerializeToString()
                length = struct.pack("<Q", len(payload))
                file.write(length + masked_crc(length) + payload + masked_crc(payload))
        return path

    return write
