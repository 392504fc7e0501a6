import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from psgnet import demo
from psgnet.cli import main

ROOT = Path(__file__).parent.parent


@pytest.fixture
def cli(capsys, run, scenes, tmp_path, monkeypatch):
    """Runs a command line in a folder that holds a copy of val/, and gives (status, output, errors)."""
    shutil.copytree(scenes / "val", tmp_path / "val")
    shutil.copytree(run, tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_written_masks_score_as_the_model_does(cli):
    assert cli("segment val --out out --model run --stills")[0] == 0
    direct = json.loads(cli("evaluate val --model run --stills --json")[1])
    written = json.loads(cli("evaluate val --predictions out/masks --json")[1])
    assert written.items() < direct.items()
    assert written["miou"] > 0.75
    assert set(direct) - set(written) == {"psnr", "depth_error", "normal_error_degrees"}


def test_a_video_and_an_image_get_a_mask_a_frame(cli, scene, write_video):
    rgb = scene(0, (50, 90))[0].rgb
    Path("in").mkdir()
    write_video(Path("in/film.mp4"), [rgb] * 3)
    Image.fromarray(rgb).save("photo.jpg")
    assert cli("segment in/film.mp4 --out a --model run")[0] == cli("segment photo.jpg --out b --model run")[0] == 0
    written = sorted(Path().glob("[ab]/**/*.*"))
    assert list(map(str, written)) == [*(f"a/masks/film/0000{i}.png" for i in range(3)), "b/masks/photo/photo.png"]
    assert {np.asarray(Image.open(path)).shape for path in written} == {(50, 90)}


def test_results_are_overwritten_only_when_asked(cli):
    old = Path("out/masks/00000/00007.png")
    old.parent.mkdir(parents=True)
    old.write_text("precious")
    weights = Path("run/model.safetensors").read_bytes()
    for line in ("segment val --out out --model run", "train val --out run --steps 1"):
        status, _, errors = cli(line)
        assert (status, "--overwrite" in errors) == (1, True)
    assert (old.read_text(), Path("run/model.safetensors").read_bytes()) == ("precious", weights)
    assert cli("segment val --out out --model run --overwrite")[0] == 0
    assert [path.name for path in old.parent.iterdir()] == ["00000.png"]


def spoil(path, content=b"not what it should be"):
    return lambda: Path(path).write_bytes(content)


def shrink(path):
    return lambda: Image.new("L", (9, 7), 1).save(path)


@pytest.mark.parametrize(
    ("damage", "line", "message"),
    [
        (None, "train nowhere --out o", "nowhere: no such file"),
        (lambda: Path("empty").mkdir(), "segment empty --out o --model run", "empty: holds no images"),
        (spoil("val/00003/rgb/00000.png"), "train val --out o", "00003/rgb/00000.png: cannot be read as an image"),
        (spoil("a.mp4"), "segment a.mp4 --out o --model run", "a.mp4: cannot be read as video"),
        (spoil("a.txt"), "segment a.txt --out o --model run", "a.txt: not a known kind"),
        (
            shrink("val/00002/masks/00000.png"),
            "evaluate val --model run",
            "masks/00000.png: is 9x7, but its frame is 64x64",
        ),
        (shrink("val/00002/depth/00000.png"), "train val --out o", "depth/00000.png: is 9x7"),
        (spoil("val/00001/camera.json", b'{"fov_y_degrees": 0}'), "train val --out o", "camera.json: fov_y_degrees"),
        (
            spoil("c.yaml", b"training: {minutes: soon}"),
            "train val --out o --config c.yaml",
            "c.yaml: training.minutes",
        ),
        (None, "train val --out o --config defualt", "did you mean 'default'"),
        (None, "train val --out o --minutes 0", "minutes must be above 0"),
        (None, "train val --out o --device tpu", "device 'tpu' is not available"),
        (None, "train val/00000/rgb --out o", "val/00000/rgb: single frames show no motion"),
        (None, "evaluate val --predictions run", "run/00000/00000.png: this prediction is missing"),
        (None, "evaluate val/00000/rgb --model run", "has no true masks"),
        (None, "evaluate val --model run --protocol papr", "did you mean 'paper'"),
        (None, "segment val --out o --model run --export cocco", "did you mean 'coco'"),
        (None, "inspect val --split val", "val: has no clips in a split called 'val'"),
        (spoil("a.ppm", b"P6 10000 10000 255 "), "segment a.ppm --out o --model run", "10000x10000 is past the limit"),
        (None, "segment val --out o --model val", "val/model.safetensors: no such file"),
        (None, "segment val --out run/config.yaml --model run", "config.yaml: is a file"),
    ],
)
def test_bad_input_gets_one_line(cli, damage, line, message):
    if damage:
        damage()
    status, output, errors = cli(line)
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert message in errors
    assert not Path("o").exists()


def test_the_demo_scores_before_and_after_and_says_where_things_are(cli, monkeypatch):
    monkeypatch.setattr(demo, "TRAIN_CLIPS", 4)
    monkeypatch.setattr(demo, "VAL_CLIPS", 2)
    status, output, _ = cli("demo --out d --minutes 0.05")
    after = json.loads(cli("evaluate d/val --predictions d/masks --json")[1])["miou"]
    assert status == 0
    assert float(re.search(r"miou +\S+ +(\S+)", output)[1]) == pytest.approx(after, abs=0.006)
    assert [Path(name).exists() for name in re.findall(r" (d/\S+)", output)] == [True] * 4


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_the_scripts_give_help_without_importing_torch(command):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", ROOT / f"{command}.py", "-h"], capture_output=True, text=True
    )
    assert result.stdout.startswith(f"usage: psgnet {command}")
    assert "torch" not in result.stderr


def test_the_readmes_commands_and_code_run(cli, scene, write_video):
    readme = (ROOT / "README.md").read_text()
    frames = np.stack([scene(0)[0].rgb] * 2)
    write_video(Path("clip.mp4"), frames)
    commands = re.findall(r"^    psgnet (.*)", readme, re.MULTILINE)
    assert len(commands) >= 3
    for line in commands:
        assert cli(re.sub(r"--clips \d+", "--clips 2", re.sub(r"--minutes \S+", "--steps 2", line)))[0] == 0, line
    names = {"frames": frames}
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], names)
    assert names["graph"].masks().shape == (2, 64, 64)


def test_frames_of_mixed_and_odd_sizes_in_a_read_only_folder(cli, scene):
    shapes = {"a.png": (33, 71), "a.jpg": (64, 64), "b.png": (8, 8), "c.png": (16, 512)}
    Path("in").mkdir()
    for name, shape in shapes.items():
        Image.fromarray(scene(0, shape)[0].rgb).save(Path("in", name))
    Path("in").chmod(0o555)
    assert cli("segment in --out o --model run --export png overlay graph coco ytvis davis")[0] == 0
    written = {path.stem: np.asarray(Image.open(path)).shape for path in Path("o/masks/in").iterdir()}
    assert written == {"a.png": (33, 71), "a.jpg": (64, 64), "b": (8, 8), "c": (16, 512)}
    assert sorted(path.name for path in Path("in").iterdir()) == sorted(shapes)
