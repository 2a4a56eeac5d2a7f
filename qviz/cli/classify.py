"""`qviz classify`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option, echo

from qviz.cli.progress import progress_bar


class Method(StrEnum):
    STACKED = "stacked"
    PUBLISHED = "published"
    ENSEMBLE = "ensemble"


def classify(
    scene: Annotated[list[str], Argument(help="A raster, or one file for each band.")],
    labels: Annotated[str, Option(help="A raster of class numbers or colours, on any grid.")],
    output: Annotated[str, Option("--output", "-o", help="The map to write: .tif or .png.")],
    bands: Annotated[str | None, Option(help="The bands to use, counted from 1, as in 1,2,4.")] = None,
    unlabelled: Annotated[
        str | None, Option(help="The labels' values or #rrggbb colours that are no class, or none.")
    ] = None,
    score: Annotated[
        bool, Option("--score", help="Compare methods on the labels, held out by place.")
    ] = False,
    reference: Annotated[str | None, Option(help="Compare methods on this raster of classes.")] = None,
    reference_unlabelled: Annotated[
        str | None, Option(help="The reference's own --unlabelled, if it differs.")
    ] = None,
    buffer: Annotated[
        int | None, Option(help="Score no pixel this near to a training one: 3, or 0 with full labels.")
    ] = None,
    method: Annotated[
        Method, Option(help="A QMSVM rule, or the Q-SVM ensemble for two classes.")
    ] = Method.STACKED,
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
    from qviz.data.scenes import read_scene
    from qviz.mapping import classification
    from qviz.mapping.fitting import method_name
    from qviz.svm.qmsvm import PUBLISHED, QMSVM
    from qviz.svm.qsvc import QSVCEnsemble

    if method == Method.ENSEMBLE and rounds is not None:
        raise ValueError("The ensemble has no rounds. Leave out --rounds, or choose another --method.")
    models = {"stacked": QMSVM(), "published": QMSVM(**PUBLISHED), "ensemble": QSVCEnsemble()}
    given = {"num_reads": num_reads, "subset_size": subset_size, "rounds": rounds}
    model = models[method].set_params(sampler=sampler, random_state=seed)
    model.set_params(**{name: value for name, value in given.items() if value is not None})
    opened = read_scene(scene)
    if bands is not None:
        if not all(band.strip().isdecimal() for band in bands.split(",")):
            raise ValueError(f"--bands takes numbers and commas, as in 1,2,4, not {bands!r}.")
        opened = opened.select([int(band) - 1 for band in bands.split(",")])
    advice = (
        "Allow it with --budget SECONDS. Each round, or member of an ensemble, is one job, in every fold."
    )
    with Budget(budget, advice).active(), progress_bar():
        result = classification.classify(
            opened,
            labels,
            output,
            model=model,
            score=score,
            reference=reference,
            unlabelled=unlabelled,
            reference_unlabelled=reference_unlabelled,
            buffer=buffer,
            max_pixels=max_pixels,
            random_state=seed,
            jobs=jobs,
            scheduler=scheduler,
        )
    echo(result.inputs)
    echo(f"Wrote {result.path}: {method_name(model)}, trained on {result.training_pixels:,} pixels.")
    for value, count in result.counts.items():
        echo(f"  class {value}: {count:,} pixels")
    if result.comparison:
        echo(result.comparison.table().to_string(index=False, na_rep="", float_format="{:.3f}".format))
    echo(result.scoring if score or reference else "For its accuracy, add --score or --reference.")
