import csv
import json
import zipfile
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import psgnet
from psgnet.data.clip import Frame
from psgnet.data.discovery import find_clips
from psgnet.export.base import Result
from psgnet.export.overlay import Film
from psgnet.export.rle import compress_runs, encode_objects
from psgnet.graph.level import ObjectLevel
from psgnet.segmentation import EXPORTERS, choose_exporters
from psgnet.team import ALONE

pytestmark = pytest.mark.filterwarnings("ignore:__array__")  # pycocotools' own


@pytest.fixture
def video(scene):
    rgb = scene(0, (51, 96))[0].rgb
    return np.stack([rgb[:, 20 - 2 * time : 85 - 2 * time] for time in range(4)])


@pytest.fixture
def source(video, tmp_path):
    (folder := tmp_path / "in" / "café 1").mkdir(parents=True)
    for index, rgb in enumerate(video):
        Image.fromarray(rgb).save(folder / f"f_{index}.bmp")
    return folder.parent


@pytest.fixture
def out(source, model, tmp_path):
    assert psgnet.segment(source, tmp_path / "out", model, export=list(EXPORTERS)) == 4
    return tmp_path / "out"


def pngs(folder):
    return np.stack([np.asarray(Image.open(path)) for path in sorted(folder.glob("*/*.png"))])


def from_coco(out):
    coco = COCO(out / "coco.json")
    return np.stack(
        [sum(coco.annToMask(each) * np.int32(each["track_id"]) for each in coco.imgToAnns[i]) for i in coco.imgs]
    )


def from_ytvis(out):
    data = json.loads((out / "ytvis.json").read_text())
    assert data["annotations"] == json.loads((out / "ytvis_results.json").read_text())
    (video,) = data["videos"]
    ids = np.zeros((video["length"], video["height"], video["width"]), int)
    for track in data["annotations"]:
        for frame, rle, area in zip(ids, track["segmentations"], track["areas"], strict=True):
            if rle is not None:
                frame[coco_mask.decode(rle) > 0] = track["track_id"]
                assert coco_mask.area(rle) == area
    return ids


def test_runs_by_hand():
    assert [compress_runs(runs) for runs in ([1, 2, 1], [40], [5, 3, 5, 1])] == ["121", "X1", "535N"]


@pytest.mark.parametrize("seed", range(20))
def test_encoding_equals_pycocotools(seed):
    random = np.random.default_rng(seed)
    ids = random.integers(seed % 2, 2 + seed // 4, random.integers(1, 6, 2)).repeat(seed + 1, 0).repeat(3, 1)
    encoded = dict(encode_objects(ids))
    assert set(encoded) == set(ids[ids > 0])
    for number, ours in encoded.items():
        theirs = coco_mask.encode(np.asfortranarray(ids == number))
        assert ours.segmentation == {"size": theirs["size"], "counts": theirs["counts"].decode()}
        assert (ours.bbox, ours.area) == (coco_mask.toBbox(theirs).tolist(), coco_mask.area(theirs))


def test_every_export_holds_the_same_masks(out, video, model):
    graph = model.parse(video)
    assert graph.masks().max() >= 2
    assert psgnet.load_graph(out / "graphs/café 1.psg") == graph
    for masks in (pngs(out / "masks"), from_coco(out), from_ytvis(out)):
        assert (masks == graph.masks()).all()
    assert psgnet.score(graph.masks(), pngs(out / "davis"), "davis")["j"] == 1
    assert not list(out.rglob(".*"))


def test_pycocotools_scores_the_results(out):
    truth = COCO(out / "coco.json")
    assert truth.imgs[1]["file_name"] == "café 1/f_0.bmp"
    scoring = COCOeval(truth, truth.loadRes(str(out / "coco_results.json")), "segm")
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)
    assert all(0.5 <= each["score"] <= 1 for each in truth.anns.values())


def test_300_objects_survive_and_davis_keeps_the_20_largest(source, video, model, tmp_path):
    rows = np.zeros((60, 80), np.int32)
    for number in range(300):
        top, left = 4 * (number // 20), 4 * (number % 20)
        rows[top : top + 2 + (number >= 280), left : left + 2] = number + 1
    one = model.parse(video[0]).objects
    columns = {name: values[[0] * 301] for name, values in one.columns().items()} | {"track": np.arange(301)}
    graph = psgnet.SceneGraph((ObjectLevel(**vars(one) | columns),), rows)
    for exporter in choose_exporters(list(EXPORTERS), tmp_path):
        with exporter.open(ALONE), exporter.clip(find_clips(source)[0], 0) as write:
            write(Result(Frame("f_0", np.zeros((60, 80, 3), np.uint8)), graph))
    stored = psgnet.load_graph(tmp_path / "graphs/café 1.psg").masks()
    for masks in (pngs(tmp_path / "masks"), from_coco(tmp_path), from_ytvis(tmp_path), stored):
        assert (masks == rows).all()
    assert (pngs(tmp_path / "davis") == (rows - 280).clip(0)).all()


def test_the_overlay_tints_objects_and_nothing_else(out, video):
    (clip,) = find_clips(out / "overlays")
    shown = np.stack([frame.rgb for frame in clip.frames()])
    assert (shown.shape, clip.rate) == ((4, 52, 66, 3), 24)
    change, objects = np.abs(shown[:, :51, :65] - video.astype(int)).max(-1), pngs(out / "masks") > 0
    assert np.median(change[objects]) > 30 > 10 > np.median(change[~objects])


@pytest.mark.parametrize("gaps", [[Fraction(1001, 30000)] * 5, [Fraction(tenths, 10) for tenths in (1, 7, 2, 1, 3)]])
def test_the_overlay_keeps_the_sources_times(tmp_path, gaps):
    rgb = np.zeros((16, 16, 3), np.uint8)
    with Film(tmp_path / "a.mp4", Fraction(30000, 1001)) as film:
        for time in np.cumsum([5, *gaps]):
            film.add(rgb, Frame("", rgb, time=time))
    times = [frame.time for frame in find_clips(tmp_path / "a.mp4")[0].frames()]
    assert [later - earlier for earlier, later in pairwise(times)] == gaps
    with av.open(tmp_path / "a.mp4") as container:
        assert len(set(gaps)) > 1 or container.streams.video[0].average_rate == Fraction(30000, 1001)


def test_graphs_read_back_whole_or_in_part(model, video, tmp_path):
    graph, path = model.parse(video), tmp_path / "a.psg"
    for saved in (model.parse(video[0]), model.parse(video[:1]), graph):
        psgnet.save_graph(saved, path, overwrite=True)
        assert psgnet.load_graph(path) == saved
    assert psgnet.load_graph(path, -1) == list(model.stream(video))[3] != graph.frames()[2]
    assert psgnet.load_graph(path, slice(2)) == model.parse(video[:2])
    assert graph != replace(graph, levels=(*graph.levels[:-1], replace(graph.objects, normals=None)))
    with pytest.raises(psgnet.InputError, match="overwrite"):
        psgnet.save_graph(graph, path)
    with pytest.raises(psgnet.InputError, match="has 4 frames"):
        psgnet.load_graph(path, 4)


def test_a_damaged_or_newer_graph_is_refused(model, video, tmp_path):
    psgnet.save_graph(model.parse(video), path := tmp_path / "a.psg")
    path.write_bytes(path.read_bytes()[:500] + bytes(50) + path.read_bytes()[550:])
    with pytest.raises(psgnet.InputError, match=r"a\.psg: cannot be read"):
        psgnet.load_graph(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("graph.json", '{"format_version": 2}')
    with pytest.raises(psgnet.InputError, match="version 2"):
        psgnet.load_graph(path)


def test_a_failure_leaves_earlier_results_whole(out, source, model):
    before = {path: path.read_bytes() for path in out.rglob("*.*")}
    (source / "café 1/f_3.bmp").write_text("spoilt")
    with pytest.raises(psgnet.InputError, match="f_3"):
        psgnet.segment(source, out, model, export=list(EXPORTERS), overwrite=True)
    assert {path: path.read_bytes() for path in out.rglob("*.*")} == before


def test_results_never_replace_their_source(out, model):
    with pytest.raises(psgnet.InputError, match="would replace it"):
        psgnet.segment(out / "masks/café 1", out, model, overwrite=True)


def test_the_table_has_a_row_a_clip_and_no_formulas(tmp_path):
    for clip, predicted in {"=1+1": [1, 1, 0, 0], "a, b": [1, 1, 1, 0]}.items():
        for folder, ids in {
            f"set/{clip}/rgb": [0] * 4,
            f"set/{clip}/masks": [1, 1, 0, 0],
            f"ours/{clip}": predicted,
        }.items():
            (tmp_path / folder).mkdir(parents=True)
            Image.fromarray(np.array([ids], np.uint8)).save(tmp_path / folder / "0.png")
    options = {"predictions": tmp_path / "ours", "csv": tmp_path / "t.csv"}
    assert psgnet.evaluate(tmp_path / "set", **options)["miou"] == pytest.approx(5 / 6)
    rows = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert {row["clip"]: row["miou"] for row in rows} == {"'=1+1": "1.0", "a, b": "0.6667"}
    with pytest.raises(psgnet.InputError, match="already holds"):
        psgnet.evaluate(tmp_path / "set", **options)
