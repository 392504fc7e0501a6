"""Typed settings. Their values live in the recipes under configs/, each of which is a change to `default`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from psgnet.errors import InputError, reading, suggest

Settings = TypeVar("Settings", bound=BaseModel)
Share = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=1, le=2048)]
Side = Annotated[int, Field(ge=32, le=1024)]

_PACKAGE = Path(__file__).parent
RECIPES = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"  # wheel, checkout


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; {suggest(str(key), cls.model_fields)}")
        return values


class ConvRNNConfig(Section):
    widths: Annotated[tuple[Width, ...], Field(min_length=2, max_length=7)]  # channels a layer, finest first
    passes: Annotated[int, Field(ge=1, le=16)]  # sweeps up and back down
    feedback: bool  # whether higher layers feed lower ones


class StatisticsConfig(Section):
    boundary: bool = True  # whether a node pools its boundary, besides its whole segment
    quadrants: bool = True  # and each quarter about its centroid


class LevelConfig(Section):
    name: str
    affinity: Literal["learned", "similarity", "cooccurrence", "static"]  # the last three are P1, P2 and P4
    clustering: Literal["propagation", "merging"]
    threshold: Share = 0.5  # nodes are joined where their affinity is above this
    target: Literal["surfaces", "objects"] = "objects"  # the teacher's labels that a learned node affinity follows
    min_area: Share = 0.0  # merging goes on until no group has a smaller share of the frame


class ModelConfig(Section):
    image_size: Side | tuple[Side, Side]  # frames are scaled to about this many pixels squared, or into this range
    convrnn: ConvRNNConfig
    features: Width  # learned channels that are pooled into nodes
    attributes: Width  # length of a node's learned vector
    statistics: StatisticsConfig = StatisticsConfig()
    levels: Annotated[tuple[LevelConfig, ...], Field(min_length=1)]  # finest first

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        first, *rest = self.levels
        if first.affinity in ("cooccurrence", "static") or any(level.affinity == "similarity" for level in rest):
            raise ValueError("'similarity' is for the first level only; 'cooccurrence' and 'static' are for later ones")
        if len({level.name for level in self.levels}) < len(self.levels):
            raise ValueError("two levels have the same name")
        return self

    @property
    def needs_teacher(self) -> bool:
        return any(level.affinity == "learned" for level in self.levels)

    @property
    def needs_motion(self) -> bool:
        return any(level.affinity == "static" for level in self.levels)


class LossWeights(Section):
    links: NonNegativeFloat  # pixel affinities against the teacher
    backdrop: NonNegativeFloat  # backdrop or thing, against the teacher
    affinity: NonNegativeFloat  # node affinities: against the teacher, or P2's VAE
    motion: NonNegativeFloat  # P3's VAEs, and P4 against P3
    pixel_geometry: NonNegativeFloat  # depth and normals read straight off the ConvRNN
    texture: NonNegativeFloat  # quadratic texture rendering, at every level
    shape: NonNegativeFloat  # quadratic shape rendering, at the top


class AugmentConfig(Section):
    zoom: Annotated[float, Field(ge=1, le=4)]  # the most that a crop is enlarged
    colour: Share  # strength of changes in hue, contrast and brightness
    paste: Share  # chance that a frame gains objects cut from another
    degrade: Share = 0.0  # chance of each of a cheap camera's faults: uneven light, blur, noise, compression
    stills: Share  # chance that the frame difference is hidden


class TrainingConfig(Section):
    minutes: PositiveFloat  # the budget where none is given
    batch_size: PositiveInt  # frames a step, for each process
    graph_share: Annotated[float, Field(gt=0, le=1)]  # of the frames, those that are also grouped and rendered
    learning_rate: PositiveFloat  # at its highest
    weight_decay: NonNegativeFloat  # of the ConvRNN's kernels
    motion_teacher: bool = True  # if not, depth alone teaches learned affinities
    self_training: tuple[Share, ...]  # shares of the run at which the network adds things at rest to motion's labels
    augment: AugmentConfig
    losses: LossWeights


class Config(Section):
    model: ModelConfig
    training: TrainingConfig


def load_config(recipe: str | Path = "default") -> Config:
    """A recipe by name, or a YAML file of changes to the recipe that its `extends` names (`default` if none)."""
    path = Path(recipe) if Path(recipe).is_file() or Path(recipe).suffix else _find_recipe(str(recipe), "--config")
    return validate(Config, _read_settings(path), path)


def validate(kind: type[Settings], values: Any, path: Path) -> Settings:
    """Check `values`, which came from `path`, and report the first fault in one line."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] not in ("value_error", "missing"):
            message += f", not {fault['input']!r}"
        place = ".".join(map(str, fault["loc"]))
        raise InputError(": ".join(filter(None, [str(path), place, message]))) from error


def _find_recipe(name: str, asker: str | Path) -> Path:
    recipes = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
    if name not in recipes:
        raise InputError(f"{asker}: no recipe is called '{name}'; {suggest(name, recipes)}")
    return recipes[name]


def _read_settings(path: Path) -> dict[str, Any]:
    with reading(path, "YAML", yaml.YAMLError):
        settings = yaml.safe_load(path.read_bytes())
    if not isinstance(settings, dict):
        raise InputError(f"{path}: a config holds 'key: value' lines, and this has none")
    base = _find_recipe(str(settings.pop("extends", "default")), path)
    return settings if base == path else _overlay(_read_settings(base), settings)


def _overlay(base: Any, changes: Any) -> Any:
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: _overlay(base.get(key), value) for key, value in changes.items()}
    return changes
