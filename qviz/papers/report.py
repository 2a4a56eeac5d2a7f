"""Both papers' results beside ours, as one HTML file that needs no network."""

from collections.abc import Callable, Sequence
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Template
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from qviz import __version__
from qviz.data.catalogue import DATASETS, why_missing
from qviz.outputs import check_output, drafting
from qviz.papers import experiments as run
from qviz.papers.experiments import Result
from qviz.runtime import track
from qviz.ui.bridge import script


class Part(NamedTuple):
    title: str
    compute: Callable[[], Result]
    data: str
    """A name in the catalogue, or nothing for the toy model."""
    same: bool
    """Whether the data are the paper's own, and not a stand-in."""
    note: str


_RESNET = "Our curves of small networks stand in for the report's ResNet18 curves, which we do not have."
_STORED = "The report has only a picture; the published values are those of its authors' stored runs."
_TOULOUSE = "North Carolina's developed land, forest and water stand in for SemCity Toulouse."

PARTS = {
    "alignment1": Part("Alignment, Figure 1: the feature map", run.find_best_gamma, "", True,
        "The paper has a picture, and the angle that sends the classes to opposite poles. Ours is the best "
        "on a grid."),
    "alignment2a": Part("Alignment, Figure 2a: the landscape", run.measure_peak, "", True,
        "The paper has a picture, and a Gaussian with the peak's curvature. A fit to the whole lobe is "
        "narrower."),
    "alignment2b": Part("Alignment, Figure 2b: the mean against N", run.fit_scaling, "", True,
        "The paper has a picture, and gives its exponent only in words."),
    "alignment2c": Part("Alignment, Figure 2c: points added", run.add_points, "38-cloud", False,
        "The paper has only a picture, and calls the two trends virtually identical. One patch of 38-Cloud "
        "stands in for its sample."),
    "table1": Part("Report, Table 1: chlorophyll", run.fit_chlorophyll, "nomad", False,
        "NOMAD stands in for a table that we do not have, and the emulator for the QPU. Our errors are in "
        "log chlorophyll, so compare their order, not their size."),
    "figure2": Part("Report, Figure 2: partial learning curves", run.stop_runs_early, "curves", False,
        f"The report has only a picture. {_RESNET}"),
    "figure3": Part("Report, Figure 3: predictions on one split", run.predict_one_split, "curves", False,
        f"{_RESNET} Our annealer stands in for the QPU."),
    "figure4": Part("Report, Figure 4: forty splits", run.predict_forty_splits, "curves", False,
        f"{_RESNET} The published Q-SVR ran on a QPU, and the hybrid solver was Leap's. On these curves the "
        "report's chain strength of 4 breaks most of the emulator's chains, "
        "and least squares overfits 16 features to 20 rows. Another seed can move a mean by 0.1 or more."),
    "figure5": Part("Report, Figure 5: classical SVR", run.fit_classically, "mlpf", True,
        f"{_STORED} The splits are the same, and C is 67.61 as printed."),
    "figure6": Part("Report, Figure 6: simulated annealing", run.fit_by_annealing, "mlpf", True,
        f"{_STORED} Their splits were not recorded. Ours are the first hundred of Figure 5's, scored by "
        "rule 1."),
    "figure7": Part("Report, Figure 7: the QPU", run.fit_on_emulator, "mlpf", True,
        f"{_STORED} Ours come from the emulator, a classical simulation, on other splits. "
        "Energies depend on the split, so compare the emulator, not the QPU, with random bits."),
    "figure8": Part("Report, Figure 8: an ensemble on 80 rows", run.fit_ensemble, "mlpf", True,
        f"{_STORED} The splits are the same, and our annealer stands in for the QPU."),
    "figure9": Part("Report, Figure 9: land-cover maps", run.map_land_cover, "north-carolina", False,
        f"The report has only a picture. {_TOULOUSE} Stacking is our addition to the published rule."),
    "figure10": Part("Report, Figure 10: accuracy and time", run.grow_training_set, "north-carolina", False,
        f"The report has a picture and a few words. {_TOULOUSE} Our times are those of simulated annealing "
        "on this computer."),
}  # fmt: skip


def reproduce_papers(output: str | Path, only: Sequence[str] | None = None) -> dict[str, Result]:
    """Run both papers' experiments, and write our results beside theirs as one HTML file.

    A part whose data cannot be had is marked as skipped. After any other failure `output` is as it was.

    Parameters
    ----------
    output : str or path
        The file to write.
    only : list of str, optional
        Some of the parts: alignment1, alignment2a to alignment2c, table1, and figure2 to figure10.

    Returns
    -------
    dict
        For each part, its `figures`, its `rows` of values, and why it was `skipped`, if it was.

    Examples
    --------
    >>> import qviz
    >>> [row] = qviz.reproduce_papers("papers.html", ["alignment1"])["alignment1"].rows
    >>> row.published, round(float(row.ours), 3)
    ('π(N − 1) = 28.274', 28.274)
    """
    names = [only] if isinstance(only, str) else only or PARTS
    if unknown := set(names) - PARTS.keys():
        raise ValueError(f"There is no part {min(unknown)!r}. Choose from {', '.join(PARTS)}.")
    path = check_output(output, (".html", ".htm"))
    parts = {name: part for name, part in PARTS.items() if name in names}
    missing = {data: why_missing(data) if data else "" for data in {part.data for part in parts.values()}}
    results = {
        name: Result(skipped=missing[part.data]) if missing[part.data] else part.compute()
        for name, part in track(parts.items(), "Reproducing")
    }
    with drafting(path) as draft:
        draft.write_text(_html(results), "utf-8")
    return results


def _html(results: dict[str, Result]) -> str:
    template = Template(files("qviz.papers").joinpath("report.html.j2").read_text("utf-8"), autoescape=True)
    return template.render(
        results=results,
        parts=PARTS,
        datasets=DATASETS,
        made=f"qviz {__version__} on {date.today()}",
        figures=to_json_plotly([figure for result in results.values() for figure in result.figures]),
        plotly=get_plotlyjs(),
        theme=script("plot.js"),
    )
