import json
import math

import numpy as np
import pytest
from PIL import Image

import psgnet
from psgnet.data.clip import VOID
from psgnet.data.discovery import find_clips


def names(*where, **how):
    return [clip.name for clip in find_clips(*where, **how)]


@pytest.fixture
def playroom(known, png, tmp_path):
    scene, meta = known(), {}
    with_zone = np.where((scene.ids == 0)[..., None] & (np.arange(32) < 9)[:, None], (7, 8, 9), scene.id_colours)
    for trial in ("model_split_0/0008", "model_split_3/0019", "model_split_4/0009", "model_split_12/0000"):
        png(scene.rgb, tmp_path / "images" / trial / "frame0.png")
        png(scene.rgb[:, ::-1], tmp_path / "images" / trial / "frame1.png")
        png(with_zone.astype(np.uint8), tmp_path / "segments" / trial / "frame0.png")
        meta[f"playroom_large_v3_images/{trial}.hdf5"] = {"zone": str(7 * 65536 + 8 * 256 + 9)}
    (tmp_path / "meta.json").write_text(json.dumps(meta))
    return tmp_path


def test_playroom_has_eisens_splits_and_no_zone(playroom, known, reads_back):
    assert names(playroom, usual_split="train") == ["model_split_0/0008", "model_split_12/0000"]
    assert names(playroom, usual_split="val") == ["model_split_3/0019"]
    assert len(names(playroom)) == len(names(playroom, "all", usual_split="val")) == 4
    reads_back(*find_clips(playroom, "val"), known(), passes=["ids"])
    with pytest.raises(psgnet.InputError, match=r"'trian'.*did you mean 'train'"):
        names(playroom, "trian")


def test_eisens_protocol_scores_the_first_frame_as_a_still(playroom, known, model, png):
    png(known().id_colours, playroom / "segments/model_split_3/0019/frame1.png")
    scores = psgnet.evaluate(playroom, model, protocol="eisen")
    assert scores["frames"] == 1
    expected = psgnet.score(known().ids, model.parse(known().rgb).masks())
    assert scores["miou"] == pytest.approx(expected["miou"], abs=1e-12)  # other ids are summed in another order


def test_zones_are_needed_only_to_score(playroom, model):
    (playroom / "meta.json").write_text("{}")
    assert len(list(find_clips(playroom)[0].frames(geometry=True))) == 2
    with pytest.raises(psgnet.InputError, match=r"meta\.json: .*model_split_3/0019"):
        psgnet.evaluate(playroom, model)


@pytest.fixture
def write_stanford(png, tmp_path):
    def write(scene, area, axes=lambda normals: normals, gap="_"):
        view, data = f"camera_{area}{gap}office_1_frame_0_domain{gap}", tmp_path / "set" / f"area_{area}" / "data"
        index = 300 + 70 * scene.ids
        png(scene.rgb, data / "rgb" / f"{view}rgb.png")
        png(np.rint(scene.depth * 512).astype(np.uint16), data / "depth" / f"{view}depth.png")
        png(np.rint((axes(scene.normals) + 1) * 127.5).astype(np.uint8), data / "normal" / f"{view}normals.png")
        png(np.dstack([0 * index, index // 256, index % 256]).astype(np.uint8), data / f"semantic/{view}semantic.png")
        png(scene.rgb, data.parent / "pano/rgb/camera_0_office_1_frame_equirectangular_domain_rgb.png")
        (data / "pose").mkdir()
        (data / f"pose/{view}pose.json").write_text(json.dumps({"field_of_view_rads": math.radians(scene.fov)}))
        return data

    return write


@pytest.mark.parametrize("axes", [lambda n: n, lambda n: n * (1, -1, -1), lambda n: n[..., [0, 2, 1]] * (-1, 1, 1)])
@pytest.mark.parametrize("gap", ["_", "__"])
def test_stanford_reads_back_whatever_its_axes(known, write_stanford, reads_back, axes, gap):
    data = write_stanford(known(70), "1", axes, gap)
    for folder in (data, data.parent, data.parent.parent):
        reads_back(*find_clips(folder), known(70), metres=1e-3, background=False)


def test_stanfords_folds_and_what_is_missing(known, write_stanford, png, tmp_path):
    for area in ("1", "2", "5a"):
        data = write_stanford(known(), area)
    areas = {split: [name[5] for name in names(tmp_path / "set", split)] for split in ("train", "val", "test2")}
    assert areas == {"train": ["1", "2"], "val": ["5"], "test2": ["2"]}
    for name, missing in {
        "depth": np.uint16(65535),
        "normal": np.uint8([128] * 3),
        "semantic": np.uint8([13] * 3),
    }.items():
        png(np.full((24, 32, *missing.shape), missing), next((data / name).iterdir()))
    (clip,) = find_clips(data)
    frame = next(clip.frames(geometry=True))
    assert not (frame.depth.any() or frame.normals.any())
    assert (clip.true_ids(frame.name) == VOID).all()


def test_walls_and_floors_are_objects_in_stanford(known, write_stanford, model, tmp_path):
    data, scene = write_stanford(known(), "5a"), known()
    expected = psgnet.score(scene.ids + 1, model.parse(scene.rgb).owners())["ari"]
    psgnet.segment(data, tmp_path / "out", model)
    assert np.asarray(Image.open(next(tmp_path.glob("out/masks/*/*.png")))).all()
    assert psgnet.evaluate(data, model)["ari"] == expected
    assert psgnet.evaluate(data, predictions=tmp_path / "out/masks")["ari"] == expected


@pytest.mark.parametrize("layout", ["{building}/{task}", "{task}/{building}", "{task}/taskonomy/{building}"])
def test_taskonomy_reads_back(known, reads_back, png, tmp_path, layout):
    scene = known(75)
    passes = {
        "rgb": scene.rgb,
        "depth_zbuffer": np.rint(scene.depth * 512).astype(np.uint16),
        "normal": np.rint(scene.normals * (127, -127, -127) + 127).astype(np.uint8),
        "point_info": scene.rgb,
    }
    for building in ("allensville", "collierville"):
        for task, pixels in passes.items():
            folder = tmp_path / layout.format(building=building, task=task)
            png(pixels, path := folder / f"point_3_view_0_domain_{task}.png")
        path.rename(path.with_suffix(".json")).write_text(json.dumps({"field_of_view_rads": math.radians(75)}))
    (tmp_path / "train_val_test_tiny.csv").write_text("id,train,val,test\nAllensville,1,0,0\nCollierville,0,1,0\n")
    (clip,) = find_clips(tmp_path, "tiny-val")
    assert (clip.name, clip.labelled_frames) == ("collierville/point_3_view_0", [])
    reads_back(clip, scene, metres=1e-3, passes=["depth", "normals"])


def test_davis_has_splits_and_void(known, png, tmp_path, caplog):
    scene = known()
    ids = np.where(np.arange(32) == 0, 255, scene.ids)
    for sequence in ("bear", "tennis"):
        png(scene.rgb, tmp_path / "JPEGImages/480p" / sequence / "00000.jpg")
        for folder, stored in (("Annotations", ids > 0), ("Annotations_unsupervised", ids)):
            mask = Image.fromarray(stored.astype(np.uint8))
            mask.putpalette(bytes(range(256)) * 3)
            (tmp_path / folder / "480p" / sequence).mkdir(parents=True)
            mask.save(tmp_path / folder / "480p" / sequence / "00000.png")
    assert names(tmp_path, usual_split="val") == ["bear", "tennis"]
    (tmp_path / "ImageSets/2017").mkdir(parents=True)
    (tmp_path / "ImageSets/2017/val.txt").write_bytes(b"tennis\r\ncamel\r\n")
    (clip,) = find_clips(tmp_path, usual_split="val")
    assert (clip.name, "such as camel" in caplog.text) == ("tennis", True)
    assert (next(clip.frames()).rgb == scene.rgb).all()
    assert (clip.true_ids("00000") == np.where(ids == 255, VOID, ids)).all()


def test_an_empty_sequence_is_named(tmp_path):
    (tmp_path / "JPEGImages/480p/bear").mkdir(parents=True)
    with pytest.raises(psgnet.InputError, match="bear: holds no images"):
        psgnet.inspect(tmp_path)
