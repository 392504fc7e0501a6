"""COCO and YouTube-VIS JSON. Each is written twice: as a data set, and as the bare list that `loadRes` takes."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, TextIO

from psgnet.data.clip import Clip
from psgnet.export.base import Exporter, Result, Write
from psgnet.export.rle import Encoded, encode_objects
from psgnet.files import replacing

CATEGORY = {"id": 1, "name": "object", "supercategory": "object"}


class JsonExporter(Exporter):
    """Entries wait in a database on disk until the last clip is done."""

    subjects: ClassVar[str]  # the list that annotations refer to

    @contextmanager
    def open(self) -> Iterator[None]:
        self.numbers = {self.subjects: count(1), "annotations": count(1)}
        try:
            with closing(sqlite3.connect("")) as self.waiting:
                self.waiting.execute("CREATE TABLE entries (list, json)")
                yield
                with _writing(self.path) as file:
                    file.write(f'{{"info": {{}}, "licenses": [], "categories": [{json.dumps(CATEGORY)}]')
                    for name in self.numbers:
                        file.write(f',\n"{name}": ')
                        self._write_list(name, file)
                    file.write("}")
                with _writing(self.path.with_name(self.outputs[1])) as file:
                    self._write_list("annotations", file)
        except sqlite3.OperationalError as error:
            raise OSError(0, f"its temporary file failed ({error})", str(self.path)) from error

    def add(self, name: str, /, **entry: Any) -> int:
        """Append to one of the file's lists, and give the entry's id."""
        number = next(self.numbers[name])
        self.waiting.execute("INSERT INTO entries VALUES (?, ?)", (name, json.dumps({"id": number} | entry)))
        return number

    def annotate(self, score: float, **entry: Any) -> None:
        self.add("annotations", category_id=CATEGORY["id"], iscrowd=0, score=round(score, 4), **entry)

    def _write_list(self, name: str, file: TextIO) -> None:
        rows = self.waiting.execute("SELECT json FROM entries WHERE list = ? ORDER BY rowid", (name,))
        file.write("[")
        file.writelines(("," if index else "") + "\n" + entry for index, (entry,) in enumerate(rows))
        file.write("]")


class CocoExporter(JsonExporter):
    outputs = ("coco.json", "coco_results.json")
    subjects = "images"

    @contextmanager
    def clip(self, clip: Clip) -> Iterator[Write]:
        def write(result: Result) -> None:
            height, width = result.ids.shape
            image = self.add("images", file_name=clip.file_name(result.frame.name), height=height, width=width)
            for track, score, mask in _objects(result):
                self.annotate(score, image_id=image, track_id=track, **vars(mask))

        yield write


class YouTubeVisExporter(JsonExporter):
    outputs = ("ytvis.json", "ytvis_results.json")
    subjects = "videos"

    @contextmanager
    def clip(self, clip: Clip) -> Iterator[Write]:
        names: list[str] = []
        size: dict[str, int] = {}
        self.waiting.execute("CREATE TABLE sightings (track, frame, score, json, PRIMARY KEY (track, frame))")

        def write(result: Result) -> None:
            size["height"], size["width"] = result.ids.shape
            rows = ((track, len(names), score, json.dumps(vars(mask))) for track, score, mask in _objects(result))
            self.waiting.executemany("INSERT INTO sightings VALUES (?, ?, ?, ?)", rows)
            names.append(clip.file_name(result.frame.name))

        yield write
        video = self.add("videos", name=clip.name, length=len(names), file_names=names, **size)
        for track, score in self.waiting.execute("SELECT track, AVG(score) FROM sightings GROUP BY track").fetchall():
            seen = self.waiting.execute("SELECT frame, json FROM sightings WHERE track = ?", (track,))
            self.annotate(score, video_id=video, track_id=track, **size, **_by_frame(seen, len(names)))
        self.waiting.execute("DROP TABLE sightings")


def _objects(result: Result) -> Iterator[tuple[int, float, Encoded]]:
    objects = result.graph.objects
    scores = dict(zip(objects.track.tolist(), objects.confidence.tolist(), strict=True))
    return ((track, scores[track], mask) for track, mask in encode_objects(result.ids))


def _by_frame(sightings: Iterable[tuple[int, str]], length: int) -> dict[str, list[Any]]:
    """A track's lists, which hold null where it is absent."""
    lists: dict[str, list[Any]] = {name: [None] * length for name in ("segmentations", "bboxes", "areas")}
    for frame, mask in sightings:
        lists["segmentations"][frame], lists["bboxes"][frame], lists["areas"][frame] = json.loads(mask).values()
    return lists


@contextmanager
def _writing(path: Path) -> Iterator[TextIO]:
    with replacing(path) as partial, partial.open("w", encoding="ascii") as file:
        yield file
