"""Both papers' results beside ours, as one HTML file that needs no network."""

from collections.abc import Callable, Sequence
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Template
from plotly.io.json import to_json_plotly

from qviz import __version__
from qviz.data.catalogue import DATASETS, why_missing
from qviz.outputs import check_output, drafting
from qviz.papers import parts as compute
from qviz.papers.parts import Result
from qviz.runtime import track
from qviz.ui.bridge import script
from qviz.ui.plot import plotly_js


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
    "alignment1": Part("Alignment, Figure 1: the feature map", compute.bloch, "", True,
        "The paper has a picture, and the angle that sends the classes to opposite poles. Ours is the best "
        "on a grid."),
    "alignment2a": Part("Alignment, Figure 2a: the landscape", compute.landscape, "", True,
        "The paper has a picture, and a Gaussian with the peak's curvature. A fit to the whole lobe is "
        "narrower."),
    "alignment2b": Part("Alignment, Figure 2b: the mean against N", compute.scaling, "", True,
        "The paper has a picture, and gives its exponent only in words."),
    "alignment2c": Part("Alignment, Figure 2c: points added", compute.points_added, "38-cloud", False,
        "The paper has only a picture, and calls the two trends virtually identical. One patch of 38-Cloud "
        "stands in for its sample."),
    "table1": Part("Report, Table 1: chlorophyll", compute.chlorophyll, "nomad", False,
        "NOMAD stands in for a table that we do not have, and the emulator for the QPU. Our errors are in "
        "log chlorophyll, so compare their order, not their size."),
    "figure2": Part("Report, Figure 2: partial learning curves", compute.curves, "curves", False,
        f"The report has only a picture, and the size of its set. {_RESNET}"),
    "figure3": Part("Report, Figure 3: predictions on one split", compute.one_split, "curves", False,
        f"{_RESNET} Our annealer stands in for the QPU."),
    "figure4": Part("Report, Figure 4: forty splits", compute.forty_splits, "curves", False,
        f"{_RESNET} The published Q-SVR ran on a QPU, and the hybrid solver was Leap's. On these curves the "
        "report's chain strength of 4 breaks most of the emulator's chains, "
        "and least squares overfits 16 features to 20 rows. Another seed can move a mean by 0.1 or more."),
    "figure5": Part("Report, Figure 5: classical SVR", compute.classical, "mlpf", True,
        f"{_STORED} The splits are the same, and C is 67.61 as printed."),
    "figure6": Part("Report, Figure 6: simulated annealing", compute.annealed, "mlpf", True,
        f"{_STORED} Their splits were not recorded. Ours are the first hundred of Figure 5's, scored by "
        "rule 1."),
    "figure7": Part("Report, Figure 7: the QPU", compute.emulated, "mlpf", True,
        f"{_STORED} Ours come from the emulator, a classical simulation, on other splits. "
        "Energies depend on the split, so compare the emulator, not the QPU, with random bits."),
    "figure8": Part("Report, Figure 8: an ensemble on 80 rows", compute.ensemble, "mlpf", True,
        f"{_STORED} The splits are the same, and our annealer stands in for the QPU."),
    "figure9": Part("Report, Figure 9: land-cover maps", compute.maps, "north-carolina", False,
        f"The report has only a picture. {_TOULOUSE} Stacking is our addition to the published rule."),
    "figure10": Part("Report, Figure 10: accuracy and time", compute.sizes, "north-carolina", False,
        f"The report has a picture and a few words. {_TOULOUSE} Our times are those of simulated annealing "
        "on this computer."),
}  # fmt: skip


def reproduce_papers(output: str | Path, only: Sequence[str] | None = None) -> dict[str, Result]:
    """Compute all `PARTS`, or `only` some, write them to an HTML file, and return them by name.

    A part whose data cannot be had is marked as skipped. After any other failure `output` is as it was.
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
        plotly=plotly_js().decode(),
        theme=script("plot.js"),
    )
