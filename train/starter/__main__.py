"""Train the starter, and print its figures on held-out data."""

import argparse
import sys
from pathlib import Path

import cv2
import torch

from ecn.checkpoint import find_model
from ecn.errors import EcnError
from ecn.terminal import errors, output, show_messages
from ecn.tuning import tune_for_training
from engines import open_predictor
from engines.portable import write_portable
from train.starter.checks import against_fixed_map, against_frozen_clip
from train.starter.imagenet import download_weights
from train.starter.photographs import Photograph, read_photographs
from train.starter.recipe import STEPS, make_starter
from train.starter.repositories import check_clones
from train.starter.traces import Trace, read_traces

_FOVS_DEG = (55, 90, 110)
# Frame rate and field of view.
_CAMERAS = ((5, 90), (10, 90), (30, 90), (10, 55), (10, 110))


def main(arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    # The network is too small to gain from more, and the same sums in the same order give the same weights.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    tune_for_training()
    check_clones(options.data)
    photographs, traces = read_photographs(options.data), read_traces(options.data)
    held_out = "validation" if options.validate else "test"
    if not options.check_only:
        unseen = {held_out, "test"}
        seen_photographs = [one for one in photographs if one.split not in unseen]
        seen_traces = [one for one in traces if one.split not in unseen]
        output.print(f"Training on {_describe(seen_photographs, seen_traces)}.")
        weights = options.backbone_weights or download_weights()
        make_starter(seen_photographs, seen_traces, weights, options.model, options.steps)
        output.print(f"Saved {options.model}, and its build in {write_portable(find_model(options.model))}.")
    _print_figures(
        options.model,
        [one for one in photographs if one.split == held_out],
        [one for one in traces if one.split == held_out],
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m train.starter", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the five clones")
    parser.add_argument("model", type=Path, help="the .safetensors file to write")
    parser.add_argument("--steps", type=_steps, default=STEPS, help="batches of photographs (default: %(default)s)")
    parser.add_argument("--backbone-weights", type=Path, metavar="FILE", help="MobileNetV3's, in place of the download")
    parser.add_argument("--validate", action="store_true", help="hold out and score the validation split, not the test")
    parser.add_argument("--check-only", action="store_true", help="score the model as it is, without training")
    return parser


def _steps(text: str) -> int:
    if not text.isdecimal() or int(text) < 20:
        raise argparse.ArgumentTypeError("give a whole number, 20 or more")
    return int(text)


def _describe(photographs: list[Photograph], traces: list[Trace]) -> str:
    hours = sum(trace.times_s[-1] - trace.times_s[0] for trace in traces) / 3600
    return f"{len(photographs):,} photographs and {hours:.1f} hours of {len({one.wearer for one in traces})} wearers"


def _print_figures(model: Path, photographs: list[Photograph], traces: list[Trace]) -> None:
    output.print(f"Held out: {_describe(photographs, traces)}. Mean CC over lit pixels, with 95% intervals.")
    with open_predictor(model) as first, open_predictor(model) as second:
        output.print(f"Photographs as still views, against the model's own mean map ({first.engine}):")
        for fov_deg in _FOVS_DEG:
            output.print(f"  {fov_deg:3}°          {against_fixed_map(first, photographs, fov_deg)}")
        output.print("Head movements as video, against the model fed a frozen clip:")
        for fps, fov_deg in _CAMERAS:
            comparison = against_frozen_clip((first, second), traces, photographs, fps, fov_deg)
            output.print(f"  {fov_deg:3}°, {fps:2} fps  {comparison}")


if __name__ == "__main__":
    show_messages()
    try:
        main(sys.argv[1:])
    except EcnError as error:
        errors.print(str(error))
        sys.exit(1)
