import numpy as np
import pytest
from PIL import Image

from psgnet import InputError
from psgnet.data.clip import VOID
from psgnet.data.images import read_depth, read_ids, read_rgb, read_shape, unit_normals
from psgnet.data.resize import resize_nearest, working_shape
from psgnet.export.masks import write_mask

GREY = np.array([[0, 10, 200], [255, 7, 90]], np.uint8)


@pytest.mark.parametrize(
    "image", [Image.fromarray(GREY), Image.fromarray(GREY).convert("RGBA"), Image.fromarray(GREY.astype("u2") * 257)]
)
def test_grey_rgba_and_16_bit_read_alike(tmp_path, image):
    image.save(tmp_path / "a.png")
    assert (read_rgb(tmp_path / "a.png") == GREY[..., None]).all()


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # shown a quarter turn clockwise
    Image.fromarray(GREY).save(tmp_path / "a.png", exif=exif)
    assert read_rgb(tmp_path / "a.png")[..., 0].tolist() == [[255, 0], [7, 10], [90, 200]]
    assert read_shape(tmp_path / "a.png") == (3, 2)


def test_depth_is_metres_with_zero_for_missing(tmp_path):
    Image.fromarray(np.array([[0, 1024, 65535]], np.uint16)).save(tmp_path / "a.png")
    np.save(tmp_path / "a.npy", [[np.nan, 2.0, np.inf]])
    assert read_depth(tmp_path / "a.png", 512).tolist() == read_depth(tmp_path / "a.npy", 512).tolist() == [[0, 2, 0]]


def test_coloured_and_pickled_depth_are_refused(tmp_path):
    Image.new("RGB", (2, 2), (1, 2, 3)).save(tmp_path / "a.png")
    np.save(tmp_path / "a.npy", np.array([{}]))
    for name in ("a.png", "a.npy"):
        with pytest.raises(InputError, match=name):
            read_depth(tmp_path / name, 1000)


def test_black_and_grey_normals_are_missing(tmp_path):
    Image.fromarray(np.array([[[128, 255, 128], [0, 0, 0], [128, 128, 128]]], np.uint8)).save(tmp_path / "a.png")
    np.testing.assert_allclose(
        unit_normals(read_rgb(tmp_path / "a.png")), [[[0, 1, 0], [0, 0, 0], [0, 0, 0]]], atol=0.005
    )


def test_every_kind_of_mask_gives_the_same_ids(tmp_path):
    ids = np.array([[0, 1], [5, 200]], np.uint8)
    write_mask(ids, tmp_path / "palette.png")
    Image.fromarray(ids).save(tmp_path / "grey.png")
    Image.fromarray(ids.astype("u2")).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([0 * ids, 0 * ids, ids])).save(tmp_path / "colour.png")
    assert [read_ids(path).tolist() for path in tmp_path.iterdir()] == [ids.tolist()] * 4


def test_255_is_void_only_in_an_indexed_mask(tmp_path):
    ids = np.array([[0, 255]], np.uint8)
    write_mask(ids, tmp_path / "palette.png")
    Image.fromarray(ids).save(tmp_path / "grey.png")
    assert read_ids(tmp_path / "palette.png", void=True).tolist() == [[0, VOID]]
    assert read_ids(tmp_path / "grey.png", void=True).tolist() == [[0, 255]]


@pytest.mark.parametrize(("count", "mode"), [(256, "P"), (301, "I;16")])
def test_many_ids_survive_a_png(tmp_path, count, mode):
    ids = np.arange(count)[None]
    write_mask(ids, tmp_path / "a.png")
    assert (read_ids(tmp_path / "a.png", void=True) == ids).all()
    with Image.open(tmp_path / "a.png") as image:
        assert image.mode == mode


def test_the_palette_is_pascal_vocs(tmp_path):
    write_mask(np.array([[1, 2, 8, 255]]), tmp_path / "a.png")
    assert read_rgb(tmp_path / "a.png").tolist() == [[[128, 0, 0], [0, 128, 0], [64, 0, 0], [224, 224, 192]]]


def test_resizing_makes_no_new_ids():
    assert resize_nearest(np.array([[0, 1, 5]]), (1, 7)).tolist() == [[0, 0, 1, 1, 1, 5, 5]]


def test_working_shape_keeps_area_and_proportions():
    shapes = [(512, 512), (720, 1280), (8, 8), (1, 5000)]
    assert [working_shape(shape, 128) for shape in shapes] == [(128, 128), (96, 176), (128, 128), (16, 1024)]
