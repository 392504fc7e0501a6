"""What each of two processes does for test_team.py, in the folder that it is given."""

import json
import os
import sys
import time
from itertools import count
from pathlib import Path
from unittest.mock import patch

import torch

import psgnet
from psgnet.data.discovery import find_clips
from psgnet.model.weights import load_weights
from psgnet.segmentation import EXPORTERS
from psgnet.teachers import cache
from psgnet.team import joining
from psgnet.training.batches import Batches
from psgnet.training.keeper import Keeper
from psgnet.training.loop import in_step_with
from psgnet.training.losses import Objective


def gradients(folder, team):
    """Of steps in which one process groups a frame, both do, and neither does, with 8 frames a step in all.

    Batch normalisation uses its stored statistics, since in training each process takes those of its own frames.
    """
    network, config = load_weights(folder / "model")
    clips = find_clips(folder / "scenes/val")
    shards = [shard for clip in clips for shard in cache.prepare(clip, 64, True, False, lambda: True)]
    objective, found = in_step_with(team, Objective(network.eval(), config.training.losses, team)), []
    for step, share in [(0, 1 / 16), (1, 3 / 8), (1, 1 / 16)]:
        training = config.training.model_copy(update={"batch_size": 8 // team.size, "graph_share": share})
        objective(Batches(shards, training, 0, team).make(step, network.device))[0].backward()
        found.append({name: values.grad for name, values in network.named_parameters()})
        network.zero_grad()
    return found


def failure(call, *arguments, **options):
    try:
        call(*arguments, distributed=True, **options)
    except (psgnet.InputError, OSError) as error:
        return str(error)


def main(folder, rank):
    os.environ["PSGNET_CACHE"] = str(folder / f"cache-{rank}")  # as on two machines
    told, small = {}, {"config": folder / "scenes/small.yaml", "device": "cpu"}

    with patch.object(cache, "make_records", wraps=cache.make_records) as teachers:
        psgnet.train(folder / "moving", folder / f"unbroken-{rank}", steps=30, distributed=True, **small)
    told["clips_taught"] = teachers.call_count

    def stop_at_14(keeper, *news, after_step=Keeper.after_step):
        after_step(keeper, *news)
        if keeper.run.position.step == 14:
            raise OSError(28, "No space left on device", "disk")

    with patch.object(Keeper, "after_step", stop_at_14):
        told["full_disk"] = failure(psgnet.train, folder / "moving", folder / f"resumed-{rank}", steps=30, **small)
    psgnet.train(folder / "moving", folder / f"resumed-{rank}", resume=True, device="cpu", distributed=True)

    ticks = count()
    with patch.object(time, "monotonic", lambda: next(ticks) / (2, 1000)[rank]):  # only the leader's clock is near
        psgnet.train(folder / "moving", folder / "timed", minutes=1, distributed=True, **small)

    model = psgnet.load(folder / "model", "cpu")
    told["frames"] = psgnet.segment(folder / "mixed", folder / "out", model, export=list(EXPORTERS), distributed=True)
    told["scores"] = psgnet.evaluate(folder / "scenes/val", model, csv=folder / "scores.csv", distributed=True)
    told["bad_file"] = failure(psgnet.segment, folder / "spoilt", folder / "spoilt-out", model, export="coco")
    told["other_data"] = failure(psgnet.segment, folder / ("moving", "short")[rank], folder / "nothing", model)
    with joining(True) as team:
        torch.save(gradients(folder, team), folder / f"gradients-{rank}")
    (folder / f"told-{rank}").write_text(json.dumps(told))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(os.environ["RANK"]))
