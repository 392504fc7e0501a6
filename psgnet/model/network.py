"""The whole network: a ConvRNN, then a stack of graph pooling. Every recipe is this class with another config."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from psgnet.config import ModelConfig
from psgnet.model.affinities.base import Affinities
from psgnet.model.convrnn import ConvRNN
from psgnet.model.decoding import ShapeDecoder, TextureDecoder
from psgnet.model.grid import LINK_OFFSETS, STRIDE, Grid
from psgnet.model.pooling import GraphPooling
from psgnet.model.precision import has_fast_bfloat16
from psgnet.model.vectorization import Nodes, pooling_table

DELTA_GAIN = 4.0  # differences are faint beside colours


@dataclass(frozen=True)
class Readout:
    """The network's dense outputs for a batch: `Grid`'s fields, with a leading axis."""

    texture: Tensor
    backdrop: Tensor
    features: Tensor
    first_pass: Tensor
    link_logits: Tensor

    def __getitem__(self, frame: int) -> Grid:
        return Grid(**{name: values[frame] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Stage:
    """One level of one frame, with what formed it and what paints it."""

    nodes: Nodes
    affinities: Affinities  # among the nodes of the level below
    texture: Tensor  # [N, 10, 6]


class Network(nn.Module):
    log_depth_origin: Tensor  # log metres of a typical depth in training: inside, depth is relative to it

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.taught: set[str] = set()  # which of backdrop, delta, depth, motion and normals the data could teach
        self.register_buffer("log_depth_origin", torch.zeros(()))
        width = config.convrnn.widths[0]
        self.convrnn = ConvRNN(config.convrnn, inputs=7)
        self.links = nn.Conv2d(width, len(LINK_OFFSETS), 1)
        self.readout = nn.Conv2d(width, 4 + 1 + config.features, 1)  # depth and normal, backdrop, features
        self.levels = nn.ModuleList(GraphPooling(config, index) for index in range(len(config.levels)))
        self.textures = nn.ModuleList(TextureDecoder(config.attributes) for _ in config.levels)
        self.shape = ShapeDecoder(config.attributes)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def device(self) -> torch.device:
        return self.log_depth_origin.device

    def encode(self, rgb: NDArray[np.uint8], previous: NDArray[np.uint8]) -> Tensor:
        """Frames [B, H, W, 3] and the frames before them to RGB and its backward difference, [B, H, W, 6]."""
        now, before = (torch.tensor(frames, device=self.device) / 255 for frames in (rgb, previous))
        return torch.cat([now, now - before], dim=-1)

    def forward(self, images: Tensor) -> Readout:
        """Run the ConvRNN on encoded frames."""
        delta_gain = 0.0 if "motion" in self.taught else DELTA_GAIN  # or it would learn motion, and not objects
        gain, shift = images.new_tensor([[4.0] * 3 + [delta_gain] * 3, [-2.0] * 3 + [0.0] * 3])
        rows = torch.linspace(-1, 1, images.shape[1], device=images.device)[:, None, None].expand(*images.shape[:3], 1)
        inputs = torch.cat([torch.addcmul(shift, images, gain), rows], dim=-1).permute(0, 3, 1, 2)
        with torch.autocast(images.device.type, torch.bfloat16, self.training and has_fast_bfloat16(images.device)):
            states = self.convrnn(inputs)
        last = states[-1].float()
        geometry, backdrop, features = self.readout(last).permute(0, 2, 3, 1).split([4, 1, self.config.features], -1)
        return Readout(
            texture=torch.cat([images[:, ::STRIDE, ::STRIDE], geometry], dim=-1),
            backdrop=backdrop.squeeze(-1),
            features=features,
            first_pass=(last if len(states) == 1 else states[0].float()).permute(0, 2, 3, 1),
            link_logits=self.links(last).permute(0, 2, 3, 1),
        )

    def group(self, grid: Grid) -> list[Stage]:
        """Build one frame's levels, finest first."""
        table, nodes, stages = pooling_table(grid), None, []
        for level, texture in zip(self.levels, self.textures, strict=True):
            nodes, affinities = level(grid, table, nodes)
            stages.append(Stage(nodes, affinities, texture(nodes)))
        return stages

    def flag_background(self, nodes: Nodes) -> Tensor:
        """Which nodes [N] are backdrop. If that was never taught, the one with most of the frame's rim."""
        if "backdrop" in self.taught:
            return nodes.backdrop > 0.5
        labels = nodes.labels
        widest = np.bincount(np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])).argmax()
        return torch.arange(len(nodes.area), device=self.device) == int(widest)
