"""The Lightning module: losses, validation, and remembering the best epoch."""

import math
from typing import Any

import lightning
import torch
from torch import Tensor

from ecn.errors import EcnError
from ecn.network import Ecn
from ecn.view import VIEW_SIZE
from train.fitting.batches import Batch
from train.fitting.features import unless_fault
from train.settings import TrainSettings


def ground_truth(gaze_xy: Tensor, sigma_px: float, lit: Tensor | None = None) -> Tensor:
    """Gaussians (batch, 224, 224) whose peak is 1."""
    distances = (torch.arange(VIEW_SIZE, device=gaze_xy.device) - gaze_xy[..., None]) / sigma_px
    axes = torch.exp(-0.5 * distances.square().clamp(max=64))  # beyond that, products are denormal and slow
    maps = axes[:, 1, :, None] * axes[:, 0, None, :]
    return maps if lit is None else maps * lit


def mse_loss(maps: Tensor, truth: Tensor) -> Tensor:
    return torch.nn.functional.mse_loss(maps / maps.amax(dim=(1, 2), keepdim=True), truth)


def kl_loss(maps: Tensor, truth: Tensor) -> Tensor:
    density = truth / truth.sum(dim=(1, 2), keepdim=True).clamp(min=1e-20)
    divergence = (density * (density.clamp(min=1e-30).log() - maps.log())).sum(dim=(1, 2))
    return (divergence + maps.sum(dim=(1, 2)).log()).mean()


def correlation(maps: Tensor, truth: Tensor, counted: Tensor | None = None) -> Tensor:
    """CC, over the `counted` pixels."""
    weights = (torch.ones_like(truth) if counted is None else counted.to(truth.dtype)).flatten(1)
    shares = weights / weights.sum(dim=1, keepdim=True)
    a, b = ((each - (each * shares).sum(dim=1, keepdim=True)) * weights for each in (maps.flatten(1), truth.flatten(1)))
    return torch.nn.functional.cosine_similarity(a, b)


class TrainingTask(lightning.LightningModule):
    def __init__(self, network: Ecn, settings: TrainSettings, validation_size: int) -> None:
        super().__init__()
        self.network = network.train()
        #: The validation CC after each epoch, and the head's weights at the best of them.
        self.history: list[float] = []
        self.best: dict[str, Tensor] = {}
        self.prior_cc = math.nan
        #: Of the model that is being fine-tuned, before its first step.
        self.start_cc: float | None = None
        self._settings, self._validation_size = settings, validation_size
        self._loss = {"mse": mse_loss, "kl": kl_loss}[settings.loss]

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The predicted maps, not normalised, and the true ones."""
        unless_fault(batch)
        if "features" in batch:
            logits = self.network.head_logits(batch["features"].float(), batch.get("frames"))
            maps = self.network.readout(logits)
        else:
            maps = self.network(batch["frames"])
        return maps, ground_truth(batch["gaze_xy"], self._settings.sigma_px, batch["lit"])

    def training_step(self, batch: Batch) -> Tensor:
        maps, truth = self(batch)
        loss = self._loss(maps, truth)
        self.log("loss", loss, prog_bar=True, batch_size=len(maps))
        return loss

    def on_validation_epoch_start(self) -> None:
        # For each sample: the model's CC, the prior's, and 1 if this process has scored it.
        self._scores = torch.zeros(3, self._validation_size, device=self.device)

    def validation_step(self, batch: Batch) -> None:
        maps, truth = self(batch)
        prior = self.network.readout.prior.expand_as(maps)
        scores = [correlation(each, truth, batch["counted"]).float() for each in (maps, prior)]
        # Kept by sample, because several processes repeat a few samples to share them evenly.
        self._scores[:, batch["index"]] = torch.stack([*scores, torch.ones_like(scores[0])])

    def on_validation_epoch_end(self) -> None:
        totals = torch.as_tensor(self.trainer.strategy.reduce(self._scores, reduce_op="sum"))
        score, self.prior_cc = (totals[:2] / totals[2]).mean(dim=1).tolist()
        if not math.isfinite(score):
            raise EcnError("Training diverged. Start again in another --out folder, with a lower --learning-rate.")
        if self.trainer.sanity_checking:
            self.start_cc = score
            return
        if score > max(self.history, default=-1):
            weights = self.network.state_dict().items()
            self.best = {name: tensor.cpu().clone() for name, tensor in weights if not name.startswith("trunk.")}
        self.history.append(score)
        self.log("val_cc", score, prog_bar=True, sync_dist=True)
        if self.trainer.is_global_zero:  # `print`, because the progress bar makes room for it
            print(f"Epoch {len(self.history)} of {self._settings.epochs}: validation CC {score:.4f}", flush=True)

    def configure_optimizers(self) -> Any:
        trained = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        # On a GPU, None lets PyTorch batch the updates. False would make it go tensor by tensor.
        optimizer = torch.optim.Adam(trained, self._settings.learning_rate, fused=self.device.type == "cpu" or None)
        if self._settings.schedule == "constant":
            return optimizer
        steps = int(self.trainer.estimated_stepping_batches)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["validation"] = self.history, self.best, self.prior_cc
        checkpoint["start_cc"] = self.start_cc

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history, self.best, self.prior_cc = checkpoint["validation"]
        self.start_cc = checkpoint.get("start_cc")  # format 1 has none
