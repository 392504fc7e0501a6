"""A user's own meshes and textures, from one folder and those below it."""

from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import trimesh
from PIL import Image

from psgnet.data.images import IMAGE_SUFFIXES, read_rgb
from psgnet.errors import InputError, reading
from psgnet.synth.mesh import Mesh, Texture, Thing, extents, fitted

Asset = TypeVar("Asset")

MESH_SUFFIXES = {".glb", ".obj", ".stl"}
MAX_MESH_BYTES = 200_000_000
MAX_TEXTURE_SIDE = 512  # larger ones are scaled down
MIN_THICKNESS = 1e-3  # as a share of length
KEPT = 256  # meshes, and as many textures, that stay in memory


@dataclass(frozen=True)
class Assets:
    meshes: tuple[Path, ...] = ()
    textures: tuple[Path, ...] = ()

    @classmethod
    def find(cls, folder: Path, skip: Path) -> Self:
        """Hidden files are passed over, and so are the clips in `skip`."""
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        root, skip = folder.resolve(), skip.resolve()
        files = [
            path
            for path in sorted(root.rglob("*"))
            if path.is_file()
            and skip not in path.parents[2:3]
            and not any(part.startswith(".") for part in path.relative_to(root).parts)
        ]
        meshes, textures = (
            tuple(path for path in files if path.suffix.lower() in suffixes)
            for suffixes in (MESH_SUFFIXES, IMAGE_SUFFIXES)
        )
        if not meshes and not textures:
            raise InputError(f"{folder}: holds no meshes (OBJ, GLB or STL) and no images")
        return cls(meshes, textures)


def _remembered(load: Callable[[Path], Asset]) -> Callable[[Path], Asset]:
    """Reads a file again only if it has changed."""
    cached = lru_cache(KEPT)(lambda path, _: load(path))
    return lambda path: cached(path, path.stat().st_mtime_ns)


@_remembered
def load_texture(path: Path) -> Texture:
    return _texture(Image.fromarray(read_rgb(path)))


@_remembered
def load_thing(path: Path) -> Thing:
    """About one unit long, whatever the file's scale."""
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"{path}: is past the limit of {MAX_MESH_BYTES // 10**6} MB for a mesh")
    with reading(path, "a mesh", Exception):  # trimesh's parsers raise whatever a damaged file leads them to
        file = BytesIO(path.read_bytes().removeprefix(BOM_UTF8))
        parts = trimesh.load_scene(file, path.suffix[1:].lower(), trimesh.resolvers.FilePathResolver(str(path))).dump()
        thing = [_mesh(part) for part in parts if isinstance(part, trimesh.Trimesh) and len(part.faces)]
    if not thing:
        raise InputError(f"{path}: holds no triangles")
    vertices = np.concatenate([mesh.vertices for mesh in thing])
    spans = extents(vertices)
    if not spans[-1] > MIN_THICKNESS * spans[0]:
        raise InputError(f"{path}: is flat, so it has no volume to simulate")
    return fitted(thing, 1.3)


def is_painted(thing: Thing) -> bool:
    return any(mesh.texture.size > 3 or (mesh.tint != 1).any() for mesh in thing)


def _mesh(part: Any) -> Mesh:
    visual, vertices = part.visual, np.array(part.vertices)
    mesh = Mesh(vertices, np.array(part.vertex_normals), np.zeros((len(vertices), 2)), np.array(part.faces, np.int64))
    if visual.kind != "texture":
        return replace(mesh, tint=visual.vertex_colors[:, :3] / 255) if visual.defined else mesh
    material = visual.material.to_simple() if hasattr(visual.material, "to_simple") else visual.material
    if material.image is None or visual.uv is None:
        return replace(mesh, tint=material.diffuse[:3] / 255)
    return replace(mesh, uv=np.nan_to_num(visual.uv) * (1, -1), texture=_texture(material.image))


def _texture(image: Image.Image) -> Texture:
    image = image.convert("RGB")
    image.thumbnail((MAX_TEXTURE_SIDE, MAX_TEXTURE_SIDE))
    return np.asarray(image)
