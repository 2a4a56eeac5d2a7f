"""`qviz classify`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, echo
from typer.core import TyperCommand

from qviz.cli.progress import progress_bar

if TYPE_CHECKING:
    from qviz.data.scenes import Scene
    from qviz.mapping.classification import Classification

_OVER_BUDGET = "Allow it with --budget SECONDS. Each round or ensemble member is one job, in every fold."


class Command(TyperCommand):
    """Lets `--apply-to` take several scenes. Otherwise all but the first would silently become bands."""

    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        spelled: list[str] = []
        applying = False
        for argument in arguments:
            if argument.startswith("-"):
                applying = argument.partition("=")[0] == "--apply-to"
            elif applying and spelled[-1] != "--apply-to":
                spelled.append("--apply-to")
            spelled.append(argument)
        return super().parse_args(context, spelled)


def classify(
    scene: Annotated[list[str], Argument(help="A raster, or one file for each band.")],
    labels: Annotated[str, Option(help="Polygons, points, or a raster of class numbers or colours.")],
    output: Annotated[str, Option("--output", "-o", help="The map to write: .tif or .png.")],
    field: Annotated[str | None, Option(help="The class column of the polygons or points.")] = None,
    apply_to: Annotated[
        list[str] | None, Option(help="Further scenes to map with the same model. Join band files by commas.")
    ] = None,
    smooth: Annotated[int, Option(help="Smooth classically over this many pixels; 0 for none.")] = 10,
    confidence: Annotated[
        str | None, Option(help="A .tif for the probability of each pixel's class.")
    ] = None,
    report: Annotated[
        str | None, Option(help="A .csv or .xlsx for the table of classes. By default, MAP.report.csv.")
    ] = None,
    bands: Annotated[str | None, Option(help="The bands to use, counted from 1, as in 1,2,4.")] = None,
    unlabelled: Annotated[
        str | None, Option(help="The labels' values or #rrggbb colours that are no class, or none.")
    ] = None,
    score: Annotated[
        bool, Option("--score", help="Compare methods on the labels, held out by place.")
    ] = False,
    reference: Annotated[str | None, Option(help="Compare methods on these labels instead.")] = None,
    reference_field: Annotated[str | None, Option(help="The reference's own --field.")] = None,
    reference_unlabelled: Annotated[
        str | None, Option(help="The reference's own --unlabelled, if it differs.")
    ] = None,
    buffer: Annotated[
        int | None, Option(help="Pixels between training and test. By default 3, or 0 for full labels.")
    ] = None,
    method: Annotated[
        Literal["stacked", "published", "ensemble"],
        Option(help="A QMSVM rule, or the Q-SVM ensemble for two classes."),
    ] = "stacked",
    kernel: Annotated[
        Literal["rbf", "angle", "zz", "reupload"], Option(help="RBF, or a simulated quantum feature map.")
    ] = "rbf",
    qubits: Annotated[
        int | None, Option(min=1, help="Reduce the bands to this many. By default 4, but angle keeps all.")
    ] = None,
    sampler: Annotated[str, Option(help="The sampler's name.")] = "anneal",
    num_reads: Annotated[int | None, Option(help="Reads in each anneal.")] = None,
    subset_size: Annotated[int | None, Option(help="Pixels in each anneal.")] = None,
    rounds: Annotated[int | None, Option(help="The most anneals of a QMSVM.")] = None,
    max_pixels: Annotated[int, Option(help="Train on a sample of this many labelled pixels.")] = 20_000,
    seed: Annotated[int, Option(min=0, max=2**31, help="The same seed gives the same map.")] = 0,
    jobs: Annotated[int, Option(help="Processes; one already uses every core.")] = 1,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    budget: Annotated[float, Option(help="Seconds of Leap time that a paid sampler may spend.")] = 0.0,
) -> None:
    """Train on labelled pixels, and write the scene's map with its georeferencing."""
    from qviz.annealing import Budget
    from qviz.mapping import classification
    from qviz.mapping.carrying import FarFromTraining, check_bands
    from qviz.mapping.fitting import method_name, named_kernel
    from qviz.svm.qmsvm import PUBLISHED, QMSVM
    from qviz.svm.qsvc import QSVCEnsemble

    if method == "ensemble" and rounds is not None:
        raise ValueError("The ensemble has no rounds. Leave out --rounds, or choose another --method.")
    if kernel == "rbf" and qubits is not None:
        raise ValueError("The RBF kernel has no qubits. Leave out --qubits, or choose another --kernel.")
    models = {"stacked": QMSVM(), "published": QMSVM(**PUBLISHED), "ensemble": QSVCEnsemble()}
    given = {"num_reads": num_reads, "subset_size": subset_size, "rounds": rounds}
    model = models[method].set_params(sampler=sampler, random_state=seed)
    model.set_params(**{name: value for name, value in given.items() if value is not None})
    opened = _open(scene, bands)
    model.set_params(kernel=named_kernel(kernel, qubits, len(opened.band_names)))
    others: dict[str, Scene] = {}
    for name in apply_to or ():
        files = [name] if Path(name).exists() else name.split(",")
        ending = f"-{Path(files[0]).stem}"
        while ending in others:  # Folders for different dates often hold files of the same name.
            ending += f"-{len(others) + 1}"
        others[ending] = _open(files, bands)
        check_bands(others[ending], len(opened.band_names), name)
    inputs = [labels, reference or "", *(file for each in (opened, *others.values()) for file in each.files)]
    outputs = {ending: _outputs(ending, output, confidence, report) for ending in ("", *others)}
    for paths in outputs.values():
        classification.check_outputs(inputs, **paths)

    shared: dict[str, Any] = {"smooth": smooth, "jobs": jobs, "scheduler": scheduler}
    with Budget(budget, _OVER_BUDGET).active(), progress_bar():
        result = classification.classify(
            opened,
            labels,
            field=field,
            model=model,
            score=score,
            reference=reference,
            reference_field=reference_field,
            unlabelled=unlabelled,
            reference_unlabelled=reference_unlabelled,
            buffer=buffer,
            max_pixels=max_pixels,
            random_state=seed,
            **outputs[""] | shared,
        )
    echo(result.inputs)
    smoothed = f"smoothed classically over {smooth} pixels" if smooth else "pixel by pixel"
    echo(f"{method_name(model)}, trained on {result.training_pixels:,} pixels, {smoothed}.")
    _print_classes(result, outputs[""])
    if result.comparison:
        echo(_as_text(result.comparison.table()))
    echo(result.scoring if score or reference else "For its accuracy, add --score or --reference.")
    for ending, other in others.items():
        with progress_bar(), warnings.catch_warnings(action="ignore", category=FarFromTraining):
            applied = classification.classify(other, model=result.model, **outputs[ending] | shared)
        _print_classes(applied, outputs[ending])


def _open(files: list[str], bands: str | None) -> "Scene":
    from qviz.data.scenes import read_scene

    if bands is None:
        return read_scene(files)
    if not all(band.strip().isdecimal() for band in bands.split(",")):
        raise ValueError(f"--bands takes numbers and commas, as in 1,2,4, not {bands!r}.")
    return read_scene(files).select([int(band) - 1 for band in bands.split(",")])


def _outputs(ending: str, output: str, confidence: str | None, report: str | None) -> dict[str, Any]:
    """Return one scene's outputs. With the ending "-june", map.tif becomes map-june.tif."""
    names: dict[str, Any] = {"output": output, "confidence": confidence, "report": report}
    for role, name in names.items():
        if name and ending:
            names[role] = str(Path(name).with_stem(Path(name).stem + ending))
    return names | {"report": names["report"] or str(Path(names["output"]).with_suffix(".report.csv"))}


def _print_classes(result: "Classification", outputs: dict[str, Any]) -> None:
    echo(f"\nWrote {', '.join(filter(None, outputs.values()))}.")
    if result.warning:
        echo(f"Warning for {result.path}: {result.warning}", err=True)
    echo(_as_text(result.table()))
    if not result.hectares:
        echo("There are no areas, since the scene's place on the Earth is unknown.")


def _as_text(table: Any) -> str:
    formats = {"pixels": "{:,}".format, "hectares": "{:,.2f}".format}
    return table.to_string(index=False, na_rep="", float_format="{:.3f}".format, formatters=formats) + "\n"
