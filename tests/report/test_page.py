"""The report, in a real browser."""

import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import psgnet
from psgnet import reporting
from psgnet.cli import main
from psgnet.data.discovery import find_clips
from psgnet.report import page as page_module

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="no Chromium or Chrome is on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a file offline. The test fails on any error in the page, or any request beyond the file."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def visit(path):
        page.goto(path.as_uri())
        expect(page.locator("#tree button").first).to_be_visible(timeout=60_000)
        return page

    yield visit
    page.close()
    assert faults == []


def click(page, y, x, shape):
    box = page.locator("#regions").bounding_box()
    page.click(
        "#regions", position={"x": (x + 0.5) / shape[1] * box["width"], "y": (y + 0.5) / shape[0] * box["height"]}
    )
    cells = page.locator("#node tr > *").all_inner_texts()
    return dict(zip(cells[::2], map(float, cells[1::2]), strict=True))


def test_a_click_gives_the_node_at_each_level_with_its_parent_and_children(visit, model, scene, tmp_path):
    rgb = scene(0, (48, 80))[0].rgb
    Image.fromarray(rgb).save(tmp_path / "photo.png")
    page, graph = visit(psgnet.write_report(tmp_path / "photo.png", tmp_path / "a.html", model)), model.parse(rgb)
    y, x = np.argwhere(graph.masks() == 1)[20]
    for number, level in enumerate(graph.levels, 1):
        page.click(f"#levels button:text('{level.name}')")
        row, shown = graph.owners(number)[y, x], click(page, y, x, rgb.shape)
        assert shown == pytest.approx(
            {name: float(graph.nodes(number)[row][name]) for name in shown}, abs=0.006, rel=0.006
        )
        children = np.count_nonzero(graph.level(number - 1).parent == row) if number > 1 else 0
        assert page.locator("#children button").count() == children
        assert page.locator("#tree [aria-pressed=true]").inner_text() == f"{level.name}: id {graph.ids(number)[row]}"
    page.locator("#children button").first.click()
    assert page.locator("#parent button").inner_text() == "objects: id 1"
    assert page.locator("#levels [aria-pressed=true]").inner_text() == "surfaces"
    pictures = page.locator("#passes img").evaluate_all("images => images.map(image => image.alt)")
    assert pictures == [
        "input RGB",
        *(f"{level.name} {name}" for level in graph.levels for name in ("RGB", "depth", "normals")),
    ]
    assert page.locator("#worst").is_hidden()


def test_an_id_keeps_its_colour_and_stays_selected_while_scrubbing(visit, model, scene, write_video, tmp_path):
    frames = [np.roll(scene(0)[0].rgb, 2 * time, axis=1) for time in range(4)]
    video = write_video(tmp_path / "film.mp4", frames)
    page = visit(psgnet.write_report(video, tmp_path / "a.html", model))
    page.locator("#tree button").first.click()
    seen = []
    for time in range(4):
        page.locator("#scrubber").fill(str(time))
        expect(page.locator("#caption")).to_have_text(f"film / 0000{time}")
        place = float(page.locator("#node tr:has(th:text-is('x_px')) td").inner_text())
        seen.append((page.locator("#node .swatch").first.get_attribute("style"), place))
    colours, places = zip(*seen, strict=True)
    assert len(set(colours)) == 1
    assert np.diff(places) == pytest.approx([2, 2, 2], abs=1.5)
    assert page.locator("#passes img[alt$=motion]").count() == 4


def test_the_worst_frame_is_a_click_away_even_in_a_sample(visit, model, scenes, tmp_path, monkeypatch):
    shutil.copytree(scenes / "val", tmp_path / "val")
    Image.fromarray(np.eye(64, dtype=np.uint8)).save(tmp_path / "val/00005/masks/00000.png")
    for name, value in {"MAX_SHOWN": 2, "WORST": 1}.items():
        monkeypatch.setattr(reporting, name, value)
    page = visit(psgnet.write_report(tmp_path / "val", tmp_path / "a.html", model))
    assert page.locator("#sampling").inner_text() == "A sample: 3 of 8 frames are shown."
    assert f"mIoU {psgnet.evaluate(tmp_path / 'val', model)['miou']:.3f}" in page.locator("#overall").inner_text()
    page.locator("#worst button").first.click()
    expect(page.locator("#caption")).to_have_text("00005 / 00000")
    assert "mIoU 0.0" in page.locator("#scores").inner_text()


def test_a_large_source_is_parsed_in_part_and_the_page_keeps_to_its_size(visit, model, scenes, tmp_path, monkeypatch):
    monkeypatch.setattr(reporting, "MAX_PARSED", 20)
    monkeypatch.setattr(page_module, "MAX_BYTES", 300_000)
    page = visit(psgnet.write_report(scenes / "train", tmp_path / "a.html", model))
    total = sum(map(len, find_clips(scenes / "train")))
    assert f"of {total} frames are shown. 20 were parsed" in page.locator("#sampling").inner_text()
    assert 200_000 < (tmp_path / "a.html").stat().st_size < 330_000


def test_names_stay_text(visit, run, scene, tmp_path):
    name = "<!--<script><img src=x onerror=alert(1)> é & '\""
    clip = tmp_path / name / "<" / "script>"  # its path holds a closing tag
    clip.mkdir(parents=True)
    Image.fromarray(scene(0)[0].rgb).save(clip / f"{name}.png")
    command = ["report", str(tmp_path / name), "--model", str(run), "--out", str(tmp_path / "a.html")]
    assert (main(command), main(command), main([*command, "--overwrite"])) == (0, 1, 0)
    page = visit(tmp_path / "a.html")
    assert (page.inner_text("#title"), page.inner_text("#caption")) == (name, f"</script> / {name}")
