"""The whole network: a ConvRNN, then a stack of graph pooling. Every recipe is this class with another config."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from psgnet.config import ModelConfig
from psgnet.model.affinities.base import Affinities
from psgnet.model.convrnn import ConvRNN
from psgnet.model.decoding import ShapeDecoder, TextureDecoder
from psgnet.model.grid import LINK_OFFSETS, STRIDE, Grid, to_numpy
from psgnet.model.hardware import RoughLinear, has_fast_bfloat16
from psgnet.model.pooling import GraphPooling
from psgnet.model.vectorization import Nodes, Vectorizer

INPUTS = 7
DELTA_GAIN = 4.0  # differences are faint beside colours


@dataclass(frozen=True)
class Stage:
    """One level, with what formed it and what paints it."""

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
        self.convrnn = ConvRNN(config.convrnn, inputs=INPUTS)
        self.links = nn.Conv2d(width, len(LINK_OFFSETS), 1)
        self.readout = nn.Conv2d(width, 4 + 1 + config.features, 1)  # depth and normal, backdrop, features
        self.levels = nn.ModuleList(GraphPooling(config, index) for index in range(len(config.levels)))
        self.textures = nn.ModuleList(TextureDecoder(config.attributes) for _ in config.levels)
        self.shape = ShapeDecoder(config.attributes)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def device(self) -> torch.device:
        return self.log_depth_origin.device

    def frozen(self, exact: bool = False) -> "Network":
        """A copy for inference alone. Unless `exact`, its largest products are in bfloat16 where that is faster."""
        network = deepcopy(self).eval().requires_grad_(False)
        network.convrnn.fold()
        if has_fast_bfloat16(self.device) and not exact:
            nn.ModuleList([network.convrnn, network.links, network.readout]).bfloat16()
            for vectorizer in (module for module in network.modules() if isinstance(module, Vectorizer)):
                vectorizer.mlp[0] = RoughLinear(vectorizer.mlp[0])
        return network

    def encode(self, rgb: Tensor, previous: Tensor) -> Tensor:
        """uint8 frames [B, H, W, 3] and the frames before them to RGB and its backward difference, [B, H, W, 6]."""
        now, before = (frames.to(self.device, non_blocking=True) / 255 for frames in (rgb, previous))
        return torch.cat([now, now - before], dim=-1)

    def forward(self, images: Tensor) -> Grid:
        """Run the ConvRNN on encoded frames."""
        inputs = self._inputs(images)
        with torch.autocast(images.device.type, torch.bfloat16, self.training and has_fast_bfloat16(images.device)):
            states = self.convrnn(inputs.permute(0, 3, 1, 2))
        last = states[-1].to(inputs.dtype)
        links, readout = (head(last).float().permute(0, 2, 3, 1) for head in (self.links, self.readout))
        geometry, backdrop, features = readout.split([4, 1, self.config.features], dim=-1)
        return Grid(
            texture=torch.cat([images[:, ::STRIDE, ::STRIDE], geometry], dim=-1),
            backdrop=backdrop.squeeze(-1),
            features=features,
            first_pass=states[0].permute(0, 2, 3, 1),
            link_logits=links,
        )

    def _inputs(self, images: Tensor) -> Tensor:
        """[B, H, W, 7] in the weights' precision: RGB from -2 to 2, its difference, and the row from -1 to 1."""
        frames, height, width, _ = images.shape
        delta_gain = 0.0 if "motion" in self.taught else DELTA_GAIN  # or it would learn motion, and not objects
        for_a_pixel = images.new_tensor([[4.0] * 3 + [delta_gain] * 3, [-2.0] * 3 + [0.0] * 3])
        gain, shift = for_a_pixel.repeat(1, width)  # whole rows are scaled faster than pixels
        inputs = images.new_empty(frames, height, width, INPUTS, dtype=self.links.weight.dtype)
        inputs[..., :-1] = torch.addcmul(shift, images.flatten(2), gain).view_as(images)
        inputs[..., -1] = torch.linspace(-1, 1, height, device=images.device)[:, None]
        return inputs

    def group(self, grid: Grid) -> list[Stage]:
        """Build the levels, finest first. The frames' nodes share one flat table, and no edge joins two frames."""
        nodes, stages = None, []
        for level, texture in zip(self.levels, self.textures, strict=True):
            nodes, affinities = level(grid, nodes)
            stages.append(Stage(nodes, affinities, texture(nodes)))
        return stages

    def flag_background(self, nodes: Nodes) -> NDArray[np.bool_]:
        """Which nodes [N] are backdrop. If that was never taught, the one with most of each frame's rim."""
        if "backdrop" in self.taught:
            return to_numpy(nodes.backdrop) > 0.5
        rims = (np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]]) for labels in nodes.labels)
        return np.isin(np.arange(len(nodes.area)), [np.bincount(rim).argmax() for rim in rims])
