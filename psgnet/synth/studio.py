"""Photographs of a set of meshes: RGB, depth, normals and ids."""

import cv2
import numpy as np
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.data.clip import Frame
from psgnet.synth.mesh import Mesh, Thing, Vectors
from psgnet.synth.physics import Poses
from psgnet.synth.raster import Floats, interpolate, rasterise
from psgnet.synth.shading import enclosure, look_up, shine
from psgnet.synth.views import Lighting, View

SAMPLES = 2  # each way, for a pixel's colour. Its depth, normal and id are those at its very centre
SHADOW_SIDE = 512  # texels
METERED = 228.0  # of 255: exposure keeps most of a picture below this


class Studio:
    """The backdrop has id 0, and things are numbered from 1. `gloss` [1 + N] is how much each of them shines."""

    def __init__(self, backdrop: list[Mesh], things: list[Thing], gloss: Vectors, lighting: Lighting) -> None:
        groups, self.gloss, self.lighting = [backdrop, *things], gloss.astype(np.float32), lighting
        self.exposure = 0.0  # set by the first photograph
        meshes = [mesh for group in groups for mesh in group]
        starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
        self.vertices, self.normals = (
            [np.concatenate([getattr(mesh, name) for mesh in group]) for group in groups]
            for name in ("vertices", "normals")
        )
        paint = [np.c_[mesh.uv, np.broadcast_to(mesh.tint, mesh.vertices.shape)] for mesh in meshes]
        self.paint = np.concatenate(paint, dtype=np.float32)  # [V, 5]
        self.faces = np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)])
        self.mesh_of_face = np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes])
        self.id_of_mesh = np.repeat(np.arange(len(groups), dtype=np.int32), [len(group) for group in groups])
        self.casters = self.faces[sum(len(mesh.faces) for mesh in backdrop) :]
        self.texels = np.concatenate([mesh.texture.reshape(-1, 3) for mesh in meshes])
        sizes = np.array([mesh.texture.shape[:2] for mesh in meshes])
        self.textures = np.c_[np.cumsum(sizes.prod(1)) - sizes.prod(1), sizes]

    def photograph(
        self, name: str, poses: Poses, view: View, camera: Camera, shape: tuple[int, int]
    ) -> tuple[Frame, NDArray[np.int32]]:
        positions, rotations = np.r_[np.zeros((1, 3)), poses[0]], np.r_[[np.eye(3)], poses[1]]
        world = np.concatenate([v @ r.T + p for v, r, p in zip(self.vertices, rotations, positions, strict=True)])
        turned = [normals @ (rotation.T @ view.axes) for normals, rotation in zip(self.normals, rotations, strict=True)]
        points, normals = view.of(world), np.concatenate(turned, dtype=np.float32)

        depth, meshes, facing = self._see(points, normals, camera, shape)
        shut = cv2.blur(enclosure(camera.unproject(depth), facing, camera.focal_length(shape[0])), (2, 2))
        fine = SAMPLES * shape[0], SAMPLES * shape[1]
        sky = cv2.resize(1 - self.lighting.occlusion * np.minimum(1.5 * shut, 1), fine[::-1])
        colours = self._shade(*self._see(points, np.c_[normals, self.paint], camera, fine), sky, world, view, camera)
        colours = np.asarray(cv2.resize(colours, shape[::-1], interpolation=cv2.INTER_AREA), np.float32)
        self.exposure = self.exposure or min(METERED / float(np.quantile(colours[::4, ::4], 0.85)), 1.2)
        rgb = cv2.convertScaleAbs(colours, alpha=self.exposure)
        return Frame(name, np.asarray(rgb, np.uint8), depth, facing), self.id_of_mesh[meshes]

    def _see(
        self, points: Vectors, values: Floats, camera: Camera, shape: tuple[int, int]
    ) -> tuple[Floats, NDArray[np.int64], Floats]:
        """Each pixel's depth, mesh and `values`."""
        focal = camera.focal_length(shape[0])
        nearness, seen = rasterise(points, self.faces, focal, *shape)
        depth = np.divide(1, nearness, out=np.zeros_like(nearness), where=seen >= 0)
        return depth, self.mesh_of_face[seen] * (seen >= 0), interpolate(points, values, self.faces, seen, focal)

    def _shade(
        self,
        depth: Floats,
        meshes: NDArray[np.int64],
        values: Floats,
        sky: Floats,
        world: Vectors,
        view: View,
        camera: Camera,
    ) -> Floats:
        lighting, points = self.lighting, camera.unproject(depth)
        normals, uv, tint = (np.ascontiguousarray(part) for part in np.split(values, [3, 5], axis=-1))
        upward = normals @ view.axes[2].astype(np.float32)
        sources = [sky * (0.85 + 0.15 * upward), sky * normals[..., 2].clip(0)]
        colours, highlight = [lighting.ambient, np.full(3, lighting.headlight)], np.zeros_like(depth)
        for lamp in lighting.lamps:
            focal = lamp.camera.focal_length(SHADOW_SIDE)
            shadows, _ = rasterise(lamp.view.of(world), self.casters, focal, SHADOW_SIDE, SHADOW_SIDE)
            placing = np.asarray(np.linalg.solve(view.matrix(), lamp.view.matrix()), float)
            lit = shine(points, normals, placing, shadows, focal, lamp.softness)
            sources.append(lit[..., 0])
            colours.append(lamp.colour)
            highlight += lit[..., 1] * np.float32(255 * lamp.colour.mean())
        light = (np.stack(sources, axis=-1) @ np.array(colours, np.float32)) ** np.float32(lighting.gamma)
        highlight *= self.gloss[self.id_of_mesh][meshes]
        return np.minimum(look_up(self.texels, self.textures, meshes, uv) * tint * light + highlight[..., None], 400)
