"""Which texture goes on what: drawn patterns, mixed with the user's own where there are any."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from psgnet.synth import patterns
from psgnet.synth.assets import Assets, load_texture, load_thing
from psgnet.synth.mesh import Texture, Vectors

Option = TypeVar("Option")


def pick(random: Generator, options: Sequence[Option], odds: Sequence[float] | None = None) -> Option:
    return options[random.choice(len(options), p=None if odds is None else np.divide(odds, sum(odds)))]


@dataclass(frozen=True)
class Paints:
    random: Generator
    assets: Assets

    def finish(self, vivid: float = 0.6) -> Texture:
        """For a toy, or a part of one."""
        random, rgb = self.random, patterns.colour(self.random, vivid)
        choices = (
            lambda: patterns.plain(rgb),
            lambda: patterns.grain(random, rgb),
            lambda: patterns.blotches(random, vivid),
            lambda: patterns.checks(random, vivid),
            self.material,
        )
        return pick(random, choices, (7, 2, 6, 1, 2))()

    def material(self) -> Texture:
        """For floors, walls and tables."""
        random, rgb = self.random, patterns.colour(self.random, 0.2)
        if self.assets.textures and random.random() < 0.65:
            texture = load_texture(pick(random, self.assets.textures))
            gain = random.lognormal(0, random.choice([0.04, 0.04, 0.25]), 3).astype(np.float32)
            return (texture * gain).clip(0, 255).astype(np.uint8)
        choices = (patterns.grain, patterns.tiles, lambda *_: patterns.checks(random, 0.3))
        return pick(random, choices, (6, 3, 1))(random, rgb)

    def rug(self) -> Texture:
        random = self.random
        choices = (lambda: patterns.checks(random, 0.8), lambda: patterns.blotches(random, 0.6), self.material)
        return pick(random, choices, (2, 1, 2))()

    def label(self) -> Texture:
        """For packaging, with cuttings from what the user's meshes wear."""
        random, meshes = self.random, self.assets.meshes
        worn = [load_thing(pick(random, meshes))[0].texture for _ in range(3 if meshes else 0)]
        pictures = [picture for picture in worn if picture.size > 3] + [self._illustration]
        ground = pick(random, (*self._brands, patterns.colour(random, 0.8), np.full(3, 235.0)), (2, 2, 5, 1.5))
        return patterns.label(random, ground * random.lognormal(0, 0.1, 3), pictures)

    @cached_property
    def _brands(self) -> list[Vectors]:
        """Colours that several packages in a scene may share."""
        return [patterns.colour(self.random, 0.9) for _ in range(2)]

    @cached_property
    def _illustration(self) -> Texture:
        return patterns.mural(self.random, 0.5)
