"""`ecn train` and `ecn eval`. A flag that is left out is None, so that a settings file can fill it in."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ecn.checkpoint import find_model
from ecn.extras import needing_train_extra
from ecn.terminal import output, show_messages
from ecn.tuning import tune_for_training
from engines import open_predictor
from engines.portable import write_portable
from engines.selection import check_engine_name
from live.cli.options import EngineOption, FaceWeightsOption, KeepFacesOption, VerboseOption
from live.faces.policy import FacePolicy
from train.settings import DEFAULT_BACKBONE, PROTOCOLS, TrainSettings, choices, load_settings

_NOT_SETTINGS = ("dataset", "out", "config", "engine", "verbose")


def _flag(setting: str, metavar: str, text: str = "", default: str = "") -> Any:
    """Its help gains the setting's choices and its default."""
    named = f"{', '.join(choices(setting))}." if choices(setting) and not text else ""
    shown = default or getattr(TrainSettings(), setting)
    ending = "" if shown is None else f" [default: {shown}]"
    return Option(metavar=metavar, help=f"{text}{named}{ending}".strip())


_SIGMAS = " or ".join(f"{name} (sigma {sigma_px:g} px)" for name, sigma_px in PROTOCOLS.items())
ProtocolOption = Annotated[str | None, _flag("protocol", "NAME", f"{_SIGMAS}.")]
StrideOption = Annotated[float | None, _flag("stride", "S", "Least seconds between query frames in walks of your own.")]
ViewFovOption = Annotated[float | None, _flag("view_fov", "DEG", "How wide EgoCampus's frames are.", "by its mask")]


def train(
    dataset: Annotated[Path, Argument(help="The EgoCampus download, or what prepare, simulate or --record wrote.")],
    out: Annotated[Path, Option(metavar="DIR", help="The run's folder. Run the command again to resume.")],
    config: Annotated[Path | None, Option(metavar="FILE", help="TOML with these settings; flags win.")] = None,
    backbone: Annotated[str | None, _flag("backbone", "NAME", default=DEFAULT_BACKBONE)] = None,
    init: Annotated[str | None, _flag("init", "MODEL", "Fine-tune this model, such as starter.")] = None,
    backbone_weights: Annotated[str | None, _flag("backbone_weights", "FILE", "In place of a download.")] = None,
    epochs: Annotated[int | None, _flag("epochs", "N")] = None,
    batch_size: Annotated[int | None, _flag("batch_size", "N", "Over all devices.")] = None,
    learning_rate: Annotated[float | None, _flag("learning_rate", "X", "Adam's.")] = None,
    loss: Annotated[str | None, _flag("loss", "NAME")] = None,
    schedule: Annotated[str | None, _flag("schedule", "NAME")] = None,
    protocol: ProtocolOption = None,
    stride: StrideOption = None,
    view_fov: ViewFovOption = None,
    seed: Annotated[int | None, _flag("seed", "N")] = None,
    device: Annotated[str | None, _flag("device", "NAME")] = None,
    devices: Annotated[int | None, _flag("devices", "N", "GPUs, or CPU processes, per node.")] = None,
    nodes: Annotated[int | None, _flag("nodes", "N")] = None,
    workers: Annotated[int | None, _flag("workers", "N", "Data-loading processes per device.")] = None,
    cache: Annotated[bool | None, _flag("cache", "", "Keep frozen features.")] = None,
    feature_cache: Annotated[str | None, _flag("feature_cache", "DIR", default="OUT/features")] = None,
    engine: EngineOption = "auto",
    verbose: VerboseOption = False,
) -> None:
    """Train a model with the paper's recipe, then export it and build its engine."""
    flags = {name: value for name, value in locals().items() if name not in _NOT_SETTINGS}
    with needing_train_extra("Training"):
        from train.fitting.fit import fit

    show_messages(verbose)
    tune_for_training()
    check_engine_name(engine)
    settings = load_settings(config, flags)
    if model := fit(dataset, out, settings, verbose):
        portable = write_portable(find_model(model))
        output.print(f"Saved a portable build in {portable}. With it, the model runs without PyTorch.")
        with open_predictor(model, engine) as predictor:
            output.print(
                *predictor.engine.notes,
                f"The engine is ready ({predictor.engine}). Run it with live, replay or:",
                sep="\n",
            )
        chosen = ["--model", str(model), *(["--engine", engine] if engine != "auto" else [])]
        output.print(f"  ecn demo {shlex.join(chosen)}")


def eval(
    arguments: Annotated[
        list[str], Argument(metavar="[MODEL]... DATASET", help="Any number of models, then a dataset.")
    ],
    out: Annotated[Path | None, Option(metavar="DIR", help="Write report.json, .md, .tex and pictures here.")] = None,
    split: Annotated[str, Option(metavar="NAME", help="test, val, train or all.")] = "test",
    protocol: ProtocolOption = None,
    engine: Annotated[str | None, Option(metavar="NAME", help="Score it as this engine runs it, not in f32.")] = None,
    maps: Annotated[list[Path] | None, Option(metavar="DIR", help="Another method's heatmaps. Repeatable.")] = None,
    frozen_clip: Annotated[bool, Option("--frozen-clip", help="Also score each model without its history.")] = False,
    stride: StrideOption = None,
    view_fov: ViewFovOption = None,
    keep_faces: KeepFacesOption = False,
    face_weights: FaceWeightsOption = None,
    verbose: VerboseOption = False,
) -> None:
    """Score models on a dataset, beside two priors."""
    from train.evaluation.report import EvalRequest, run_evaluation

    show_messages(verbose)
    settings = load_settings(None, {"protocol": protocol, "stride": stride, "view_fov": view_fov})
    *models, dataset = arguments
    request = EvalRequest(
        models, maps or [], split, engine, frozen_clip, settings, FacePolicy(keep_faces, face_weights)
    )
    run_evaluation(Path(dataset), request, out)
