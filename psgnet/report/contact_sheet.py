"""A grid of pictures, with headed columns and captioned rows."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from psgnet.graph.pictures import Picture

TILE, GAP, TEXT = 192, 4, 16  # pixels


def contact_sheet(rows: dict[str, dict[str, Picture]]) -> Picture:
    """`rows` has pictures by caption, and then by heading."""
    headings = list(dict.fromkeys(heading for row in rows.values() for heading in row))
    sheet = Image.new("RGB", (len(headings) * (TILE + GAP) + GAP, TEXT + len(rows) * (TILE + TEXT) + GAP), "white")
    pen = ImageDraw.Draw(sheet)
    for column, heading in enumerate(headings):
        left = GAP + column * (TILE + GAP)
        pen.text((left, 2), heading, "black")
        for index, row in enumerate(rows.values()):
            if heading in row:
                tile = ImageOps.pad(Image.fromarray(row[heading]), (TILE, TILE), Image.Resampling.NEAREST, "white")
                sheet.paste(tile, (left, 2 * TEXT + index * (TILE + TEXT)))
    for index, caption in enumerate(rows):
        pen.text((GAP, TEXT + 2 + index * (TILE + TEXT)), caption, "dimgrey")
    return np.asarray(sheet)
