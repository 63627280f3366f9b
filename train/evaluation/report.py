"""An evaluation from start to finish."""

import contextlib
import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ecn.environment import ecn_version
from ecn.errors import EcnError
from ecn.figures import KINDS, figure_bytes
from ecn.files import check_unused, owning, write_whole
from ecn.names import unused_name
from ecn.terminal import output
from ecn.view import SAME_VIEW_DEG
from engines import Predictor, open_predictor
from engines.build import find_build
from engines.selection import is_outside, torch_has_a_gpu
from live.faces.policy import FacePolicy
from live.walks.splits import SPLITS
from train.data.dataset import cameras_of, open_dataset
from train.data.samples import WalkSamples, choose_samples, of_split, require_split, scored_over
from train.data.seen import seen_among
from train.evaluation import tables
from train.evaluation.figures import error_distribution, example_grid
from train.evaluation.methods import FITTED_PRIOR, Method, model_method, priors, saved_maps
from train.evaluation.scoring import Evaluation, evaluate, summarise
from train.evaluation.typesetting import Table, as_latex, as_markdown, print_table
from train.settings import TrainSettings

FORMAT_VERSION = 2
_FIGURES = [f"{name}.{kind}" for name in ("examples", "errors") for kind in KINDS]
_FILES = ("report.json", "report.md", "report.tex", "queries.txt", *_FIGURES)
_UNFINISHED = ".unfinished-report"


@dataclass(frozen=True)
class EvalRequest:
    models: list[str]
    maps: list[Path]
    split: str
    #: None is f32 on whichever engine is quick here.
    engine: str | None
    frozen_clip: bool
    #: Its protocol, stride and view apply.
    settings: TrainSettings
    #: For the example pictures.
    faces: FacePolicy = field(default_factory=FacePolicy)


def run_evaluation(root: Path, request: EvalRequest, out: Path | None) -> dict[str, Any]:
    if request.split not in (*SPLITS, "all"):
        raise EcnError(f"There is no split {request.split!r}. Choose from {', '.join(SPLITS)}, all.")
    with _whole_or_nothing(out) if out else contextlib.nullcontext():
        return _evaluate(root, request, out)


@contextlib.contextmanager
def _whole_or_nothing(out: Path) -> Iterator[None]:
    """What a kill leaves behind is marked, so that the next run may write over it."""
    files, mark = [out / name for name in _FILES], out / _UNFINISHED
    with owning(out):
        if not mark.exists():
            check_unused(*files)
        write_whole(mark, b"")  # a folder that cannot be written is found now, not after an hour's scoring
        try:
            yield
        except BaseException:
            for path in filter(Path.is_file, files):
                path.unlink()
            raise
        finally:
            mark.unlink()


def _evaluate(root: Path, request: EvalRequest, out: Path | None) -> dict[str, Any]:
    settings = request.settings
    dataset = open_dataset(root, settings.view_fov)
    output.print("\n".join(dataset.summary))
    samples = choose_samples(dataset, settings.stride)
    walks, training = require_split(samples, request.split, dataset), of_split(samples, "train")
    faces = request.faces if out and any(walk.walk.shows_faces for walk in walks) else FacePolicy(keep=True)
    faces.detector()  # refused now, not after an hour's scoring
    fitted_to = "the training gaze" if training else "the scored gaze itself, as there is no training split"
    if training and request.split in ("train", "all"):
        fitted_to += ", which is scored here too"
    methods = priors(training or walks, settings.sigma_px, fitted_to)
    with contextlib.ExitStack() as stack:
        pairs = _add_methods(methods, request, dataset.fov_deg, stack)
        seen_by = _seen_by(methods, walks, request.split)
        left_out = {name: by for name, by in seen_by.items() if by and request.split == "test"}
        walks = [walk for walk in walks if walk.name not in left_out]
        if not walks:
            raise EcnError(
                f"{' and '.join(dict.fromkeys(name for by in left_out.values() for name in by))} learned from every "
                f"walk in the test split of {root}, so it is no test. Use other walks, or --split all to mark them."
            )
        evaluation = evaluate(methods, walks, settings.sigma_px, dataset.fov_deg)
    report = {
        "format_version": FORMAT_VERSION,
        "ecn_version": ecn_version(),
        "view_fov_deg": dataset.fov_deg,
        "cameras": asdict(cameras_of([walk.walk for walk in walks])),
        "left_out_as_seen": left_out,
        "dataset": dataset.contents,
        "dataset_summary": dataset.summary,
        "split": request.split,
        "protocol": settings.protocol,
        "sigma_px": settings.sigma_px,
        "scored_over": scored_over(walks),
        "resampled": "paths" if all(walk.walk.is_released for walk in walks) else "walks",
        "methods": {method.name: method.about for method in methods},
        **summarise(evaluation, pairs),
    }
    for name, about in report["methods"].items():
        about["walks_seen"] = sum(name in seen_by[walk.name] for walk in walks)
    for name, walk in report["walks"].items():
        walk["seen_by"] = seen_by[name]
    shown = [tables.comparison_table(report), tables.gain_and_error_table(report)]
    if pairs:
        shown.append(tables.difference_table(report))
    for table in shown:
        print_table(table, output)
    output.print(f"\n{shown[0].caption} {shown[1].caption}", soft_wrap=False)
    if out:
        _write_files(out, root, report, shown, evaluation, faces)
        output.print(f"Saved in {out}")
    return report


def _write_files(
    out: Path, root: Path, report: dict[str, Any], shown: list[Table], evaluation: Evaluation, faces: FacePolicy
) -> None:
    caption = tables.protocol_line(report) + tables.seen_notes(report)
    figures = (
        example_grid(evaluation.examples, report["view_fov_deg"], caption, faces),
        error_distribution(evaluation.errors, report["cameras"]["approximate_angles"], caption),
    )
    queries = (walk.walk.image_path(i) for walk in evaluation.walks for i in walk.clips[:, -1].tolist())
    contents = (
        (json.dumps(report, indent=2) + "\n").encode(),
        "\n".join(map(as_markdown, [*shown, tables.walk_table(report)])).encode(errors="replace"),
        "\n".join(map(as_latex, shown)).encode(),
        b"".join(bytes(path.relative_to(root)) + b"\n" for path in queries),
        *(figure_bytes(figure, kind) for figure in figures for kind in KINDS),
    )
    for name, content in zip(_FILES, contents, strict=True):
        write_whole(out / name, content)


def _seen_by(methods: list[Method], walks: list[WalkSamples], split: str) -> dict[str, list[str]]:
    """For each walk, the models that have seen its frames in this split."""
    seen = {method.name: seen_among(method.card, walks, split) for method in methods if method.card}
    return {walk.name: [name for name in seen if walk.name in seen[name]] for walk in walks}


def _exact(model: str) -> Predictor:
    """In f32, so that scores do not depend on the machine. A GPU runs PyTorch, which needs no minutes of building."""
    if is_outside(model):
        return open_predictor(model)
    if build := find_build(model):
        is_fixed = build.details.get("precision", "auto") != "auto"
        return open_predictor(model, precision="auto" if is_fixed else "f32")
    return open_predictor(model, "torch" if torch_has_a_gpu() else "openvino", precision="f32")


def _add_methods(
    methods: list[Method], request: EvalRequest, fov_deg: float, stack: contextlib.ExitStack
) -> list[tuple[str, str]]:
    """Add the models and saved maps. Returns the pairs worth a difference."""

    def unused(name: str) -> str:
        return unused_name(name, {method.name for method in methods})

    pairs = []
    for model in request.models:
        for frozen_clip in (False, True)[: 1 + request.frozen_clip]:
            predictor = stack.enter_context(open_predictor(model, request.engine) if request.engine else _exact(model))
            if frozen_clip:
                pairs.append((methods[-1].name, name := unused(f"{methods[-1].name}, frozen clip")))
            else:
                pairs.append((name := unused(predictor.model.name), FITTED_PRIOR))
                output.print(f"Model: {predictor.model.label}, run by {predictor.engine}.")
                own_deg = predictor.model.card.view_fov_deg
                if predictor.model.is_an_ecn and abs(own_deg - fov_deg) > SAME_VIEW_DEG:
                    raise EcnError(
                        f"{model} expects a view {own_deg:g}° wide, but these frames are {fov_deg:g}°. Use "
                        f"--view-fov {own_deg:g}: here if EgoCampus's frames are that wide, or else in `ecn prepare`."
                    )
            methods.append(model_method(name, predictor, frozen_clip))
    for folder in request.maps:
        methods.append(saved_maps(unused(folder.resolve().name), folder))
        pairs.append((methods[-1].name, FITTED_PRIOR))
    rivals = [name for name, minus in pairs if minus == FITTED_PRIOR]
    return pairs + list(itertools.combinations(rivals, 2))
