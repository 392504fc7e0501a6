import numpy as np
import pytest
from PIL import Image

import psgnet
from psgnet.data.camera import Camera
from psgnet.data.clip import Frame
from psgnet.export.clip_folder import write_frame


def test_it_tells_what_a_set_holds(scene, tmp_path):
    frame, ids = scene(0, (48, 80))
    write_frame(tmp_path / "set/a", frame, Camera(), ids)
    facts = psgnet.inspect(tmp_path / "set", sheet=tmp_path / "sheet.png")
    assert facts == {
        "format": "clip folders",
        "clips": 1,
        "frames": 1,
        "splits": {},
        "clips_sampled": 1,
        "sizes": ["80x48"],
        "passes": ["rgb", "depth", "normals", "masks"],
        "depth_range_metres": pytest.approx([frame.depth.min(), frame.depth.max()], abs=0.001),
        "fov_y_degrees": [50],
        "teachers": ["geometry"],
    }
    sheet = np.asarray(Image.open(tmp_path / "sheet.png")).astype(int)
    assert np.abs(sheet[32 + 96, 4 + 2] - frame.rgb[24, 0]).max() < 30
    with pytest.raises(psgnet.InputError, match="already holds sheet"):
        psgnet.inspect(tmp_path / "set", sheet=tmp_path / "sheet.png")


@pytest.mark.parametrize(("speed", "teachers"), [(0, []), (2, ["motion"])])
def test_motion_applies_only_if_something_moves(film, tmp_path, speed, teachers):
    for index, rgb in enumerate(film([(30, 30, 30, 0, speed)], 3)[0]):
        write_frame(tmp_path, Frame(str(index), rgb), Camera())
    assert psgnet.inspect(tmp_path)["teachers"] == teachers
