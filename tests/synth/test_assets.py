import numpy as np
import pytest
import trimesh
from PIL import Image

import psgnet
from psgnet.data.discovery import find_clips
from psgnet.synth import assets, scenes
from psgnet.synth.assets import Assets, is_painted, load_thing
from psgnet.synth.mesh import bounds

SIDES = np.array([300, 200, 100])
ONLY_ASSETS = scenes.Setting(1, (3, 3), (40, 50), (1.3, 1.3), 0, (0, 0, 0, 0, 0, 1))


@pytest.mark.parametrize("name", ["a.obj", "a.glb", "a.stl", "A.STL"])
def test_each_format_gives_the_same_box_at_any_scale(tmp_path, name):
    trimesh.creation.box(SIDES).apply_translation((1000, 0, 0)).export(tmp_path / name)
    thing = load_thing(tmp_path / name)
    low, high = bounds(thing)
    np.testing.assert_allclose([high / high[0], -low / high[0]], [SIDES / 300] * 2, atol=1e-5)
    assert not is_painted(thing)


def test_an_obj_keeps_its_texture_the_right_way_up(tmp_path):
    Image.fromarray(np.array([[(255, 0, 0)], [(0, 0, 255)]], np.uint8)).save(tmp_path / "red over blue.png")
    (tmp_path / "a.mtl").write_text("newmtl paint\nmap_Kd red over blue.png\n")
    corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0.5 0.75\n"
    faces = "".join(f"f {a}/1 {b}/1 {c}/1\n" for a, b, c in ("132", "124", "143", "234"))
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\nusemtl paint\n{corners}{faces}", "utf-8-sig", newline="\r\n")
    (mesh,) = load_thing(tmp_path / "a.obj")
    assert mesh.texture[int(mesh.uv[0, 1] % 1 * 2), 0].tolist() == [255, 0, 0]


def test_a_users_mesh_and_texture_show_in_the_playroom(tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "SETTINGS", {"floor": ONLY_ASSETS})
    ball = trimesh.creation.icosphere(2)
    ball.visual.vertex_colors = (255, 0, 0, 255)
    ball.export(tmp_path / "ball.glb")
    Image.new("RGB", (700, 3), (0, 0, 255)).save(tmp_path / "blue.png")
    clips = find_clips(psgnet.generate(tmp_path / "out", clips=8, frames=1, size=32, assets=tmp_path))
    rgb = np.stack([next(clip.frames()).rgb for clip in clips]).astype(int)
    things = np.stack([clip.true_ids("00000") for clip in clips]) > 0
    red, blue = (2 * rgb[..., channel] > 1.6 * rgb.sum(-1) for channel in (0, 2))
    assert red[things].mean() > 0.5
    assert blue[~things].mean() > 0.2
    found = Assets.find(tmp_path, skip=tmp_path / "out")
    assert [path.name for path in (*found.meshes, *found.textures)] == ["ball.glb", "blue.png"]


@pytest.mark.parametrize("boxes", [1, 40])
def test_a_scene_of_many_parts_with_slivers_and_decals_is_one_thing(tmp_path, monkeypatch, boxes):
    monkeypatch.setattr(scenes, "SETTINGS", {"floor": ONLY_ASSETS})
    parts = [trimesh.creation.box().apply_translation((index / 40, 0, 0)) for index in range(boxes)]
    parts += [trimesh.Trimesh([(0, 0, 1), (1, 0, 1), (0, width, 1)], [(0, 1, 2)]) for width in (1, 1e-7)]
    trimesh.Scene(parts).export(tmp_path / "a.glb")
    (clip,) = find_clips(psgnet.generate(tmp_path / "out", clips=1, frames=1, size=32, assets=tmp_path))
    assert np.unique(clip.true_ids("00000")).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.glb", trimesh.creation.box().export(file_type="glb")[:-40], "cannot be read as a mesh"),
        ("cut.stl", trimesh.creation.box().export(file_type="stl")[:-40], "no triangles|cannot be read"),
        ("empty.obj", b"", "no triangles"),
        ("points.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 1\n", "no triangles"),
        ("flat.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 3\nf 2 4 3\n", "is flat"),
        ("nan.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv nan 0 1\nf 1 2 3\nf 1 2 4\n", "is flat"),
        ("huge.stl", bytes(3000), "past the limit"),
        ("wood.jpg", b"wood", "cannot be read as an image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_asset_is_named_before_anything_is_written(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(assets, "MAX_MESH_BYTES", 2000)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(psgnet.InputError, match=f"{name}: .*({cause})"):
        psgnet.generate(tmp_path / "out", clips=1, assets=tmp_path)
    assert not (tmp_path / "out").exists()
