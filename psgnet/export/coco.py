"""COCO and YouTube-VIS JSON. Each is written twice: as a data set, and as the bare list that `loadRes` takes."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, ClassVar, TextIO

from psgnet.data.clip import Clip
from psgnet.export.base import Exporter, Result, Write
from psgnet.export.rle import Encoded, encode_objects
from psgnet.files import replacing
from psgnet.team import Team

CATEGORY = {"id": 1, "name": "object", "supercategory": "object"}
ROWS_A_MESSAGE = 1000


class JsonExporter(Exporter):
    """Entries wait in a database on disk until the last clip is done. Then a team's leader numbers and writes all."""

    subject: ClassVar[str]  # what annotations refer to

    @contextmanager
    def open(self, team: Team) -> Iterator[None]:
        try:
            with closing(sqlite3.connect("")) as self.waiting:
                self.waiting.execute("CREATE TABLE entries (clip, is_subject, json)")
                yield
                self._hand_to_leader(team)
                if team.leads:
                    self._write()
        except sqlite3.OperationalError as error:
            raise OSError(0, f"its temporary file failed ({error})", str(self.path)) from error

    def add_subject(self, clip: int, **entry: Any) -> None:
        self.waiting.execute("INSERT INTO entries VALUES (?, 1, ?)", (clip, json.dumps(entry)))

    def annotate(self, clip: int, score: float, **entry: Any) -> None:
        """Of the subject that was added last."""
        entry |= {"category_id": CATEGORY["id"], "iscrowd": 0, "score": round(score, 4)}
        self.waiting.execute("INSERT INTO entries VALUES (?, 0, ?)", (clip, json.dumps(entry)))

    def _hand_to_leader(self, team: Team) -> None:
        own = iter(() if team.leads else self.waiting.execute("SELECT * FROM entries ORDER BY rowid"))
        while any(shares := team.gather(list(islice(own, ROWS_A_MESSAGE)))):
            if team.leads:
                self.waiting.executemany("INSERT INTO entries VALUES (?, ?, ?)", chain(*shares))

    def _write(self) -> None:
        with _writing(self.path) as file:
            file.write(f'{{"info": {{}}, "licenses": [], "categories": [{json.dumps(CATEGORY)}],\n"{self.subject}s": ')
            file.writelines(self._list(of_subjects=True))
            file.write(',\n"annotations": ')
            file.writelines(self._list(of_subjects=False))
            file.write("}")
        with _writing(self.path.with_name(self.outputs[1])) as file:
            file.writelines(self._list(of_subjects=False))

    def _list(self, of_subjects: bool) -> Iterator[str]:
        """A JSON list, in pieces. Ids are put in after the opening brace of each stored entry."""
        subjects = listed = 0
        yield "["
        for is_subject, entry in self.waiting.execute("SELECT is_subject, json FROM entries ORDER BY clip, rowid"):
            subjects += is_subject
            if is_subject == of_subjects:
                listed += 1
                reference = "" if is_subject else f'"{self.subject}_id": {subjects}, '
                yield f'{"," * (listed > 1)}\n{{"id": {listed}, {reference}{entry[1:]}'
        yield "]"


class CocoExporter(JsonExporter):
    outputs = ("coco.json", "coco_results.json")
    subject = "image"

    @contextmanager
    def clip(self, clip: Clip, number: int) -> Iterator[Write]:
        def write(result: Result) -> None:
            height, width = result.ids.shape
            self.add_subject(number, file_name=clip.file_name(result.frame.name), height=height, width=width)
            for track, score, mask in _objects(result):
                self.annotate(number, score, track_id=track, **vars(mask))

        yield write


class YouTubeVisExporter(JsonExporter):
    outputs = ("ytvis.json", "ytvis_results.json")
    subject = "video"

    @contextmanager
    def clip(self, clip: Clip, number: int) -> Iterator[Write]:
        names: list[str] = []
        size: dict[str, int] = {}
        self.waiting.execute("CREATE TABLE sightings (track, frame, score, json, PRIMARY KEY (track, frame))")

        def write(result: Result) -> None:
            size["height"], size["width"] = result.ids.shape
            rows = ((track, len(names), score, json.dumps(vars(mask))) for track, score, mask in _objects(result))
            self.waiting.executemany("INSERT INTO sightings VALUES (?, ?, ?, ?)", rows)
            names.append(clip.file_name(result.frame.name))

        yield write
        self.add_subject(number, name=clip.name, length=len(names), file_names=names, **size)
        for track, score in self.waiting.execute("SELECT track, AVG(score) FROM sightings GROUP BY track").fetchall():
            seen = self.waiting.execute("SELECT frame, json FROM sightings WHERE track = ?", (track,))
            self.annotate(number, score, track_id=track, **size, **_by_frame(seen, len(names)))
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
