"""Training, on Lightning."""

import logging
import shutil
import sys
import threading
import warnings
from dataclasses import replace
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint, RichProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.utilities import rank_zero_only
from lightning.pytorch.utilities.exceptions import SIGTERMException
from torch.utils.data import DataLoader, DistributedSampler

from ecn.environment import usable_cores
from ecn.errors import EcnError
from ecn.files import writing
from ecn.network import save_network
from ecn.stored import write_stored
from ecn.terminal import errors, output
from train.data.dataset import describe_walks, open_dataset
from train.data.samples import choose_samples, describe_splits, of_split, require_split, scored_over
from train.data.seen import keys_seen
from train.fitting.batches import SampleSet, collate
from train.fitting.features import FeatureCache
from train.fitting.run_folder import MODEL_FILE, RECORD_FILE, RESUME_FILE, WholeCheckpoints, claim, owning_unfinished
from train.fitting.task import TrainingTask
from train.fitting.trunks import starting_network
from train.settings import TrainSettings

_SHARED_MEMORY = Path("/dev/shm")
_SHARED_BYTES_PER_WORKER = 128 << 20
_say = rank_zero_only(output.print)


class _Data(lightning.LightningDataModule):
    def __init__(
        self, sets: dict[str, SampleSet], cache: FeatureCache | None, task: TrainingTask, settings: TrainSettings
    ) -> None:
        super().__init__()
        self._sets, self._cache, self._task, self._settings = sets, cache, task, settings
        self._workers = default_workers(settings) if settings.workers is None else settings.workers

    def setup(self, stage: str) -> None:
        trainer = self._task.trainer
        if self._cache is not None:
            device = trainer.strategy.root_device
            self._cache.fill(self._task.network, device, self._workers, trainer.local_rank, trainer.num_devices)
            trainer.strategy.barrier()

    def train_dataloader(self) -> DataLoader[object]:
        return self._loader("train")

    def val_dataloader(self) -> DataLoader[object]:
        return self._loader("val")

    def _loader(self, split: str) -> DataLoader[object]:
        trainer, samples = self._task.trainer, self._sets[split]
        # Also with one process: its order depends only on the seed and the epoch, so a resumed run repeats it.
        sampler: DistributedSampler[int] = DistributedSampler(
            samples, trainer.world_size, trainer.global_rank, shuffle=split == "train", seed=self._settings.seed
        )
        per_process = max(self._settings.batch_size // trainer.world_size, 1)
        pin = _uses_gpu(self._settings)
        return DataLoader(
            samples, per_process, sampler=sampler, num_workers=self._workers, collate_fn=collate, pin_memory=pin
        )


class _ProgressBar(RichProgressBar):
    def _get_train_description(self, current_epoch: int) -> str:
        return f"Epoch {current_epoch + 1} of {self.trainer.max_epochs}"


def fit(root: Path, out: Path, settings: TrainSettings, verbose: bool = False) -> Path | None:
    """Train, or resume, and save the epoch with the best validation CC. Only the first process gets its path."""
    with owning_unfinished(out):
        try:
            return _fit(root, out, settings, verbose)
        except SIGTERMException:  # Lightning's own exits with status 0
            raise EcnError("Training was stopped. Run the same command again to resume.") from None


def _fit(root: Path, out: Path, settings: TrainSettings, verbose: bool) -> Path | None:
    if not verbose:
        _quieten()
    dataset = open_dataset(root, settings.view_fov)
    samples = choose_samples(dataset, settings.stride)
    _say("\n".join([*dataset.summary, describe_splits(samples)]))
    for split in ("train", "val"):
        require_split(samples, split, dataset)
    network, start = starting_network(settings)
    record = claim(out, settings, start, samples)
    used = [part for walk in samples if len(part := walk.only("train", "val"))]
    seen, contents = keys_seen(start, used), describe_walks([part.walk for part in of_split(samples, "train")])
    cache = None
    if settings.cache and start.trunk_sha256:
        cache = FeatureCache(Path(settings.feature_cache or out / "features"), network, start.trunk_sha256, used)
        rank_zero_only(cache.announce)()
    sets = {split: SampleSet(used, split, network, cache) for split in ("train", "val")}
    task = TrainingTask(network, settings, len(sets["val"]))
    trainer = _trainer(out, settings)
    resume = out / RESUME_FILE if (out / RESUME_FILE).exists() else None
    if resume:
        _say(f"Resuming from {resume}.")
    with writing(out / "logs"):  # our own writes explain themselves, so this is for TensorBoard's
        trainer.fit(task, datamodule=_Data(sets, cache, task, settings), ckpt_path=resume)
    if not trainer.is_global_zero:
        return None
    best = max(task.history)
    epoch = task.history.index(best) + 1
    network.load_state_dict(network.state_dict() | task.best)
    card = replace(
        start,
        view_fov_deg=dataset.fov_deg,
        sigma_px=settings.sigma_px,
        trained_on=f"{start.trained_on}, then {contents}" if start.trained_on else contents,
        seen=seen,
        inherited_unlisted=start.unlisted_walks,
        ecn_version=record.ecn_version,
        cameras=record.cameras,
    )
    record.dataset, record.validation_cc, record.best_epoch = dataset.summary, task.history, epoch
    record.start_cc = task.prior_cc if settings.init is None else task.start_cc
    write_stored(out / RECORD_FILE, record)
    save_network(network, card, out / MODEL_FILE)
    (out / RESUME_FILE).unlink(missing_ok=True)
    started = "" if task.start_cc is None else f"{task.start_cc:.4f} for {settings.init} before this run, and "
    _say(
        f"Saved epoch {epoch} as {out / MODEL_FILE}: validation CC {best:.4f} on {len(sets['val']):,} samples, "
        f"against {started}{task.prior_cc:.4f} for the centre prior "
        f"({settings.protocol} protocol, sigma {settings.sigma_px:g} px, over {scored_over(used)})."
    )
    if record.start_cc is not None and round(best, 4) <= round(record.start_cc, 4):
        cure = f"Keep using {settings.init}, or try" if settings.init else "Try"
        _say(
            f"It did no better than the model that it started from. {cure} more walks, or another --learning-rate.",
            style="yellow",
        )
    return out / MODEL_FILE


def _uses_gpu(settings: TrainSettings) -> bool:
    return settings.device != "cpu" and torch.cuda.is_available()


def default_workers(settings: TrainSettings) -> int:
    """On a CPU the cores are better spent on the network. Workers hand batches over in /dev/shm, and die without it."""
    cores = usable_cores() // settings.devices
    wanted = max(min(cores - 1, 8), 0) if _uses_gpu(settings) else cores // 4
    room = shutil.disk_usage(_SHARED_MEMORY).free if _SHARED_MEMORY.is_dir() else sys.maxsize
    if (fitting := room // settings.devices // _SHARED_BYTES_PER_WORKER) < wanted:
        _say(f"{_SHARED_MEMORY} has room for only {fitting} data-loading workers. In Docker, raise --shm-size.")
    return min(wanted, fitting)


def _trainer(out: Path, settings: TrainSettings) -> lightning.Trainer:
    on_gpu = _uses_gpu(settings)
    gpus = torch.cuda.device_count()
    if (on_gpu or settings.device == "gpu") and gpus < settings.devices:
        raise EcnError(f"PyTorch finds {gpus} GPU(s), not {settings.devices}. Lower --devices, or use --device cpu.")
    resumable = ModelCheckpoint(out, Path(RESUME_FILE).stem, save_on_train_epoch_end=True, enable_version_counter=False)
    return lightning.Trainer(
        accelerator="cuda" if on_gpu else "cpu",
        devices=settings.devices,
        num_nodes=settings.nodes,
        strategy="ddp" if settings.devices * settings.nodes > 1 else "auto",
        precision=("bf16-mixed" if torch.cuda.is_bf16_supported(False) else "16-mixed") if on_gpu else "32-true",
        max_epochs=settings.epochs,
        logger=TensorBoardLogger(out, "logs", version="", default_hp_metric=False),
        callbacks=[resumable, _ProgressBar()] if errors.is_terminal else [resumable],
        plugins=[WholeCheckpoints()],
        enable_progress_bar=errors.is_terminal,
        enable_model_summary=False,
        num_sanity_val_steps=-1 if settings.init else 0,  # a whole validation, before the first step
        use_distributed_sampler=False,
        log_every_n_steps=10,
    )


def _quieten() -> None:
    def report(crash: threading.ExceptHookArgs) -> None:
        # TensorBoard's thread would print a full disk's error, which it raises again in ours.
        if not isinstance(crash.exc_value, OSError):
            threading.__excepthook__(crash)

    threading.excepthook = report
    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module=r"(lightning|torch)\..*")
