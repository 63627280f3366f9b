"""The command that builds an engine to keep."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ecn.checkpoint import DEFAULT_MODEL, find_model
from ecn.errors import EcnError
from ecn.extras import require_torch
from ecn.files import check_unused
from ecn.terminal import log, output, show_messages
from engines.build import Build, Writer, find_build, read_build, write_build
from engines.cache import FailedCheckError
from engines.openvino import OpenVinoBackend
from engines.portable import OnnxWriter
from engines.selection import open_predictor
from engines.tensorrt.backend import TensorRtBackend, built_with, gpus_of
from engines.tensorrt.plan import GENERATIONS, parse_generations
from live.cli.options import VerboseOption

FORMATS = ("tensorrt", "openvino", "onnx")


def build(
    out: Annotated[Path, Option(metavar="DIR", help="A new folder. --model accepts it.", show_default=False)],
    model: Annotated[str, Argument(metavar="[MODEL]", help="A checkpoint, or untrained[:BACKBONE].")] = DEFAULT_MODEL,
    engine: Annotated[str, Option(metavar="NAME", help=f"{', '.join(FORMATS)}.")] = "tensorrt",
    precision: Annotated[str, Option(metavar="P", help="For TensorRT, auto is fp16; fp32 is exact.")] = "auto",
    gpu: Annotated[
        str | None, Option(metavar="LIST", help=f"With TensorRT-RTX, build for these: {', '.join(GENERATIONS)}.")
    ] = None,
    verbose: VerboseOption = False,
) -> None:
    """Build a model into an engine that runs offline."""
    show_messages(verbose)
    out = out.expanduser()
    if find_build(model):
        raise EcnError(f"{model} is already an engine. Give the checkpoint that it was built from.")
    require_torch("ecn build")
    found, writer = find_model(model), _writer(engine, precision, gpu)
    if not out.is_dir() or any(out.iterdir()):
        check_unused(out)
    log.info("Building the %s engine for %s.", engine, found.label)
    if not write_build(found, writer, out):
        raise EcnError(f"Another ECN has just built into {out}. Choose another --out folder.")
    built = read_build(out)
    size_mb = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    output.print(f"Model   {found.label}")
    output.print(f"Engine  {_describe(built)}")
    output.print(f"Saved   {out} ({size_mb:.1f} MB)")
    output.print(f"Check   {_check(built, writer)}")
    output.print(f"Run it  ecn demo --model {shlex.quote(str(out))}")


def _writer(engine: str, precision: str, gpu: str | None) -> Writer:
    if engine not in FORMATS:
        raise EcnError(f"Cannot build for {engine!r}. Choose from {', '.join(FORMATS)}.")
    if engine == "tensorrt":
        return TensorRtBackend.for_building(precision, () if gpu is None else parse_generations(gpu))
    if gpu is not None:
        raise EcnError("--gpu applies only to TensorRT. Leave it out, or use --engine tensorrt.")
    return OpenVinoBackend(precision) if engine == "openvino" else OnnxWriter(precision)


def _describe(built: Build) -> str:
    if built.engine == "tensorrt":
        return f"{built_with(built)} in {built.details['precision']}, for {gpus_of(built)}"
    return "OpenVINO, for any CPU" if built.engine == "openvino" else "ONNX in f32"


def _check(built: Build, writer: Writer) -> str:
    """Run the first-load check now, where this machine can."""
    later = "The machine that first loads it checks it against PyTorch's outputs."
    if isinstance(writer, TensorRtBackend) and (fault := writer.misfit(built)):
        return f"not run: it {fault}. {later}"
    try:
        with open_predictor(built.folder) as predictor:
            return " ".join([f"passed: {predictor.engine} agrees with PyTorch.", *predictor.engine.notes])
    except FailedCheckError:
        raise
    except EcnError as error:
        if built.engine != "onnx":
            raise
        return f"not run: {error}"
