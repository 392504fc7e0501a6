"""The training loop."""

import time
from collections import ChainMap
from contextlib import closing
from itertools import count

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from psgnet.model.network import Network
from psgnet.team import Team
from psgnet.threads import ordered_map
from psgnet.training.batches import Batch, Batches
from psgnet.training.budget import Budget, rate_factor
from psgnet.training.checkpoint import Checkpoint
from psgnet.training.keeper import Keeper
from psgnet.training.losses import Objective
from psgnet.training.optimiser import Optimiser
from psgnet.training.self_training import relabel


def fit(network: Network, batches: Batches, budget: Budget, checkpoint: Checkpoint, keeper: Keeper | None) -> None:
    """Train from the checkpoint's position until the budget is spent. Only a team's leader has a `keeper`."""
    config, position, team = checkpoint.job.config.training, checkpoint.position, batches.team
    objective = in_step_with(team, Objective(network.train(), config.losses, team))
    optimiser = Optimiser(network, config.weight_decay)
    if checkpoint.optimiser:
        optimiser.load(checkpoint.optimiser)
    rounds = config.self_training if network.config.needs_teacher and batches.motion_frames else ()
    if checkpoint.labeller:
        relabel(network, checkpoint.labeller, batches, position.labelled_at)
    since = time.monotonic() - position.training_seconds
    spent = team.first(budget.spent(position.step, since))

    while True:  # anew after each round of self-training, since the batches that were under way had the old lessons
        with closing(ordered_map(lambda step: batches.make(step, network.device), count(position.step))) as coming:
            self_taught = None
            while self_taught is None:
                rate, before = config.learning_rate * max(rate_factor(spent), 0), position.spent
                torch.manual_seed(hash((batches.seed, position.step, team.rank)))
                losses = _take_step(objective, optimiser, next(coming), rate, team)
                position.step, position.training_seconds = position.step + 1, time.monotonic() - since
                position.spent = spent = team.first(budget.spent(position.step, since))  # one clock decides
                if any(before <= share < spent < 1 for share in rounds):
                    coming.close()
                    self_taught = _self_train(network, batches, checkpoint)
                if keeper:
                    keeper.after_step(optimiser, rate, losses, before, self_taught)
                if spent >= 1:
                    return


def _self_train(network: Network, batches: Batches, checkpoint: Checkpoint) -> int:
    """A round by the leader's network, which is kept so that a resumed run gets the same lessons."""
    state = {name: tensor.to("cpu", copy=True) for name, tensor in network.state_dict().items()}
    checkpoint.labeller, checkpoint.position.labelled_at = batches.team.first(state), checkpoint.position.step
    return relabel(network, checkpoint.labeller, batches, checkpoint.position.step)


def _take_step(objective: nn.Module, optimiser: Optimiser, batch: Batch, rate: float, team: Team) -> dict[str, float]:
    """Gives the losses of the team's whole batch."""
    team.meet()  # or a process that has failed would leave the others waiting for its gradients
    total, losses = objective(batch)
    total.backward()
    optimiser.step(rate)
    shares = torch.stack(list(losses.values())) / team.size
    everyones = team.gather(dict(zip(losses, shares.tolist(), strict=True)))
    return {name: sum(own.get(name, 0) for own in everyones) for name in ChainMap(*everyones)}


def in_step_with(team: Team, objective: Objective) -> nn.Module:
    """The objective, with its gradients averaged over the team. A step that groups no frame leaves some unused."""
    if team.size == 1:
        return objective
    team.meet()
    device, group = objective.network.device, None
    if device.type == "cuda":
        torch.cuda.set_device(device)
        group = torch.distributed.new_group(backend="nccl")
    objective.spare = nn.Parameter(torch.zeros(1, device=device))  # or a step that uses all draws a needless warning
    return DistributedDataParallel(objective, process_group=group, find_unused_parameters=True)
