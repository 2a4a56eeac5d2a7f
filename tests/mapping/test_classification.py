import resource
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from dwave.samplers import SimulatedAnnealingSampler
from dwave.system.testing import MockDWaveSampler, MockLeapHybridSolver
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from rasterio.warp import calculate_default_transform, reproject
from sklearn.svm import SVR
from typer.testing import CliRunner

import qviz
from qviz.annealing import Budget, NotSubmitted, TooLarge, saved
from qviz.annealing.samplers import leap
from qviz.cli import app
from qviz.data import scenes
from qviz.data.labels import Labels
from qviz.mapping import pixels
from qviz.mapping.export import write_map
from qviz.mapping.mapper import Mapper
from qviz.mapping.study import MapStudy
from qviz.runtime import Cancelled, Job, watch

PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 500_000, 0, -30, 4_000_000)}
INDEX = np.repeat([0, 1, 2], 20)[None].repeat(50, axis=0)
BANDS = (1_000 + 500 * INDEX + np.random.default_rng(0).integers(100, size=(2, 50, 60))).astype("uint16")
VALID = np.ones((50, 60), bool)
VALID[3:9, 10:30] = False
PAINTED = np.isin(np.arange(50), [5, 6, 25, 26, 45, 46])[:, None]
QUICK = {"num_reads": 16, "rounds": 1}


def save(name, array, **profile):
    array = array.reshape(-1, *array.shape[-2:])
    size = array.shape[::-1]
    with rasterio.open(name, "w", "GTiff", *size, dtype=array.dtype, **PLACE | profile) as file:
        file.write(array)


def load(name):
    with rasterio.open(name) as file:
        return file.read(1, masked=True).filled(0)


def command(*options, scene=("scene.tif",)):
    arguments = ["classify", *scene, "--labels", "labels.tif", "-o", "map.tif", *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


class Hybrid(MockLeapHybridSolver):
    def sample_bqm(self, problem, time_limit, label):
        return super().sample_bqm(problem, time_limit)


@pytest.fixture
def jobs(monkeypatch, tmp_path):
    """Put Ocean's mocks in place of Leap, and return the list of what the small mock QPU is sent."""
    options = {"substitute_sampler": SimulatedAnnealingSampler(), "parameter_warnings": False}
    options["substitute_kwargs"] = {"seed": 0, "num_sweeps": 50}
    chip, sent = MockDWaveSampler(topology_type="pegasus", topology_shape=[4], **options), []
    sample = chip.sample
    monkeypatch.setattr(chip, "sample", lambda bqm, **given: sent.append(given) or sample(bqm, **given))
    monkeypatch.setattr(saved, "folder", lambda: tmp_path / "reads")
    monkeypatch.setenv("DWAVE_API_TOKEN", "made-up-token")
    monkeypatch.setattr("dwave.system.DWaveSampler", lambda: chip)
    client = SimpleNamespace(get_solver=Hybrid)
    monkeypatch.setattr("dwave.cloud.Client.from_config", lambda **_: client)
    leap._connection.cache_clear()
    yield sent
    leap._connection.cache_clear()


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scenes, "_WINDOW_VALUES", 1_500)
    save("scene.tif", BANDS * VALID, nodata=0)
    save("labels.tif", ((INDEX + 1) * PAINTED).astype("uint8"))


@pytest.mark.parametrize(
    ("values", "nodata", "dtype", "kept"),
    [
        ((3, 7, 200), 255, "uint8", 255),
        ((3, 7, 255), 255, "uint8", 0),
        ((3, 7, 200), -9999, "uint8", 0),
        ((3, 7, 200), np.nan, "uint8", 0),
        ((111, 512, 40_000), 65_535, "uint16", 65_535),
        ((-1, 1, 100_000), -9999, "int32", -9999),
    ],
)
def test_the_map_keeps_the_labels_values_and_the_scenes_place_and_gaps(values, nodata, dtype, kept):
    truth = np.array(values, "int32")[INDEX]
    save("scene.tif", np.where(VALID, BANDS.astype("float32"), nodata), nodata=nodata)
    save("labels.tif", np.where(PAINTED, truth, -5), nodata=-5)
    result = qviz.classify("scene.tif", "labels.tif", "map.tif", **QUICK)
    assert np.array_equal(load("map.tif"), truth * VALID)
    assert result.training_pixels == np.sum(PAINTED & VALID)
    assert result.counts == {value: np.sum(truth * VALID == value) for value in values}
    with rasterio.open("map.tif") as file:
        assert (file.crs, file.transform, file.nodata, file.dtypes) == (*PLACE.values(), kept, (dtype,))
        assert dtype == "int32" or len({file.colormap(1)[value] for value in values}) == 3


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_control_points_and_rpcs_carry_over():
    corners = [(0, 0, 14.0, 36.0), (0, 60, 14.1, 36.0), (50, 0, 14.0, 35.9)]
    numbers = {
        f"{name}_{part}": 2.0
        for name in ("height", "lat", "long", "line", "samp")
        for part in ("off", "scale")
    }
    terms = {f"{axis}_{part}_coeff": [1.0] * 20 for axis in ("line", "samp") for part in ("num", "den")}
    ties = {"gcps": [GroundControlPoint(*corner) for corner in corners], "rpcs": RPC(**numbers, **terms)}
    save("scene.tif", BANDS, crs="EPSG:4326", transform=None, **ties)
    qviz.classify("scene.tif", INDEX + 1, "map.tif", **QUICK)
    with rasterio.open("map.tif") as file, rasterio.open("scene.tif") as scene:
        assert [(point.row, point.col, point.x, point.y) for point in file.gcps[0]] == corners
        assert (file.gcps[1], file.rpcs.to_dict()) == ("EPSG:4326", scene.rpcs.to_dict())


def test_a_crs_that_needs_a_sidecar_gets_it_and_the_next_map_drops_it(tmp_path):
    save("pole.tif", BANDS, crs="+proj=ob_tran +o_proj=longlat +o_lat_p=39 +o_lon_p=0 +lon_0=18 +R=6371229")
    for name in ("pole.tif", "scene.tif"):
        qviz.classify(name, INDEX + 1, "map.tif", **QUICK)
        with rasterio.open("map.tif") as file, rasterio.open(name) as scene:
            assert file.crs and file.crs == scene.crs
        assert (tmp_path / "map.tif.aux.xml").exists() == (name == "pole.tif")


def test_the_labels_colour_table_carries_over_to_geotiff_and_png():
    with rasterio.open("labels.tif", "r+") as file:
        file.write_colormap(1, {1: (9, 8, 7), 2: (200, 0, 0), 3: (0, 0, 99)})
    for name in ("map.tif", "map.png"):
        qviz.classify("scene.tif", "labels.tif", name, **QUICK)
    with rasterio.open("map.tif") as file, Image.open("map.png") as picture:
        assert file.colormap(1)[2] == (200, 0, 0, 255)
        assert np.array_equal(picture, (INDEX + 1) * VALID)
        shown = np.array(picture.convert("RGBA"))
    assert shown[0, 0].tolist() == [9, 8, 7, 255]
    assert np.array_equal(shown[..., 3] > 0, VALID)


@pytest.mark.filterwarnings("ignore:Use `@` matmul")
def test_labels_in_another_projection_are_reprojected():
    with rasterio.open("labels.tif") as file:
        transform, width, height = calculate_default_transform(file.crs, "EPSG:4326", 60, 50, *file.bounds)
        moved, place = np.zeros((height, width), "uint8"), {"transform": transform, "crs": "EPSG:4326"}
        reproject(rasterio.band(file, 1), moved, dst_transform=transform, dst_crs="EPSG:4326")
    save("labels.tif", moved, **place)
    qviz.classify("scene.tif", "labels.tif", "map.tif", **QUICK)
    assert np.mean(load("map.tif") == (INDEX + 1) * VALID) > 0.98


def test_a_fully_labelled_scene_is_sampled_as_it_is_read_and_keeps_a_lone_pixel(monkeypatch):
    monkeypatch.setattr(pixels, "_RARE_HELD", 50)
    labels = INDEX + 1
    labels[0, 0] = 9
    scene = qviz.read_scene("scene.tif")
    sample = pixels.Pixels.from_labels(Labels.open(labels, scene), scene, most=400)
    assert 400 <= len(sample) <= 401
    assert np.bincount(sample.labels, sample.weights)[1:] == pytest.approx(np.bincount(labels[VALID])[1:])
    assert sample.rows.mean() == pytest.approx(25, abs=3)
    assert VALID[sample.rows, sample.columns].all()


def test_the_buffer_surrounds_every_label_even_if_only_a_sample_is_held():
    study = MapStudy.of(qviz.read_scene("scene.tif"), "labels.tif", qviz.QMSVM(), most=10)
    study = replace(study, labelled=study.labelled[:5])
    test = study.split(pixels.Pixels.from_grid(INDEX + 1), buffer=1).test
    assert np.abs(test.rows[:, None] - np.flatnonzero(PAINTED)).min() == 2


def test_scoring_needs_no_output_and_gives_the_model_that_an_unscored_run_does(tmp_path):
    plain, scored = (
        qviz.classify("scene.tif", "labels.tif", reference=r, **QUICK) for r in (None, INDEX + 1)
    )
    assert scored.model is scored.comparison.own.fit.model
    assert np.array_equal(plain.model.read_weights_, scored.model.read_weights_)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("where", ["joblib", "dask"])
def test_workers_write_the_same_map(where, request):
    workers = (
        {"jobs": 2} if where == "joblib" else {"scheduler": request.getfixturevalue("dask_cluster").address}
    )
    qviz.classify("scene.tif", "labels.tif", "map.tif", **workers, **QUICK)
    assert np.array_equal(load("map.tif"), (INDEX + 1) * VALID)


@pytest.mark.parametrize("name", ["map.tif", "map.png"])
def test_a_cancelled_or_failed_run_leaves_the_earlier_map_and_nothing_else(name, tmp_path):
    model = qviz.classify("scene.tif", "labels.tif", name, **QUICK).model
    scene, before = qviz.read_scene("scene.tif"), {path: path.read_bytes() for path in tmp_path.iterdir()}
    job = Job(lambda fraction, what: fraction > 0.5 and job.cancelled.set())
    with pytest.raises(Cancelled), watch(job):
        write_map(Mapper(scene, model), Path(name))
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before[tmp_path / name]) - 100, limit[1]))
    try:
        with pytest.raises(OSError, match=r"disk full|too large"):
            write_map(Mapper(scene, model), Path(name))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("labels", "output", "message"),
    [
        ("labels.tif", "./scene.tif", "one of the inputs"),
        ("labels.tif", "labels.tif", "one of the inputs"),
        ("labels.tif", "map.jpg", r"\.tif or \.png"),
        ("labels.tif", "nowhere/map.tif", "folder that exists"),
        (INDEX * 0, "map.tif", "nothing is labelled"),
        (1 + ~VALID, "map.tif", "only class 1"),
        (BANDS[0], "map.tif", "band of the scene"),
    ],
)
def test_bad_input_is_refused_by_name_and_nothing_is_written(labels, output, message, tmp_path):
    with pytest.raises((ValueError, OSError), match=message):
        qviz.classify("scene.tif", labels, output)
    assert len(list(tmp_path.iterdir())) == 2


def test_no_file_that_the_scene_or_labels_came_from_is_overwritten(tmp_path):
    for index, band in enumerate(BANDS):
        save(f"B{index}.tif", band)
    save("truth.tif", (INDEX + 1).astype("uint8"))
    save("map.tif.msk", BANDS)
    for name in ("scene", "labels"):
        rasterio.shutil.copy(f"{name}.tif", f"{name}.vrt", driver="VRT")
    (tmp_path / "link.tif").symlink_to("B1.tif")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for scene, options in [
        (("B0.tif", "B1.tif"), ("--bands", "1", "-o", "B1.tif")),
        (("B0.tif", "B1.tif"), ("--bands", "1", "-o", "link.tif")),
        (("scene.vrt",), ("-o", "scene.tif")),
        (("scene.tif",), ("--labels", "labels.vrt", "-o", "labels.tif")),
        (("scene.tif",), ("--reference", "truth.tif", "-o", "truth.tif")),
        (("map.tif.msk",), ()),
    ]:
        with pytest.raises(ValueError, match="one of the inputs"):
            command(*options, scene=scene)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_labels_or_the_reference_are_refused_as_a_band_unless_it_is_left_out():
    save("truth.tif", (INDEX + 1).astype("uint8"))
    with pytest.raises(ValueError, match=r"labels\.tif holds labels, but is also one of the scene's bands"):
        command(scene=("labels.tif", "scene.tif"))
    with pytest.raises(ValueError, match=r"truth\.tif holds labels"):
        qviz.classify(["scene.tif", "truth.tif"], "labels.tif", reference="truth.tif")
    with pytest.raises(ValueError, match=r"Band 3 .* is a copy of the labels"):
        qviz.classify(np.dstack([*BANDS, INDEX + 1]), "labels.tif")
    with pytest.raises(ValueError, match=r"Band 3 .* is a copy of the reference"):
        qviz.classify(np.dstack([*BANDS, INDEX + 1]), (3 - INDEX) * PAINTED, reference=INDEX + 1, **QUICK)
    assert "Bands (2)" in command("--bands", "2,3", "--rounds", "1", scene=("labels.tif", "scene.tif"))


def test_a_fitted_model_is_refused_and_not_trained_again():
    model = qviz.classify("scene.tif", "labels.tif", **QUICK).model
    with pytest.raises(ValueError, match="already fitted"):
        qviz.classify("scene.tif", "labels.tif", model=model)


def test_without_a_seed_each_run_draws_its_own():
    runs = [
        qviz.classify("scene.tif", "labels.tif", reference=INDEX + 1, random_state=None, **QUICK)
        for _ in "ab"
    ]
    assert runs[0].model.random_state != runs[1].model.random_state
    assert all(run.comparison.score.overall > 0.95 for run in runs)


def test_reads_asked_for_in_the_sampler_s_options_are_the_control_s_too():
    options = {"rounds": 1, "sampler_options": {"num_reads": 5}}
    result = qviz.classify("scene.tif", "labels.tif", reference=INDEX + 1, **options)
    for key in ("stacked", "random"):
        assert result.comparison.entries[key].fit.model.reads_.counts.sum() == 5


def test_the_command_stacks_band_files_and_scores_beside_the_controls():
    for index, band in enumerate([*BANDS * VALID, BANDS[0] * PAINTED]):
        save(f"{index}.tif", band, nodata=0)
    output = command("--rounds", "1", "--bands", "1,2", "--score", scene=("0.tif", "1.tif", "2.tif"))
    assert np.array_equal(load("map.tif"), (INDEX + 1) * VALID)
    for text in ("published rule", "Random bits", "One-versus-one", "held-out", "3  1,000    90.00"):
        assert text in output


def test_options_that_cannot_work_are_refused_before_training():
    for options in (["--method", "ensemble", "--rounds", "2"], ["--jobs", "0"]):
        with pytest.raises(ValueError, match=r"no rounds|jobs at least 1"):
            command(*options)
    with pytest.raises(ValueError, match="not SVR"):
        qviz.classify("scene.tif", "labels.tif", "map.tif", model=SVR())


@pytest.mark.filterwarnings("ignore:Ignoring unknown kwarg")
def test_the_command_sends_a_qpu_only_what_the_budget_allows_and_never_pays_twice(jobs, tmp_path):
    options = "--sampler", "qpu", "--subset-size", "6", "--rounds", "2", "--num-reads", "8"
    for budget, sent in (([], 0), (["--budget", str(1.5 * leap.qpu_seconds(8))], 1)):
        with pytest.raises(NotSubmitted, match="--budget"):
            command(*options, *budget)
        assert (len(jobs), (tmp_path / "map.tif").exists()) == (sent, False)
    assert "on D-Wave QPU" in command(*options, "--budget", "1")
    assert np.array_equal(load("map.tif"), (INDEX + 1) * VALID)
    command(*options)
    assert [job["num_reads"] for job in jobs] == [8, 8]


def test_a_qpu_smaller_than_the_emulator_names_the_subset_that_fits(jobs):
    with pytest.raises(TooLarge, match="subset_size=6 fits"):
        command("--sampler", "qpu", "--budget", "1")
    assert not jobs


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_leaps_hybrid_solver_is_paid_by_the_round_and_its_control_gets_one_read_too(jobs):
    with pytest.raises(NotSubmitted):
        command("--sampler", "leap-hybrid")
    options = {"sampler": "leap-hybrid", "subset_size": 6, "rounds": 2, "sampler_options": {"time_limit": 3}}
    with Budget(99).active() as budget:
        result = qviz.classify("scene.tif", "labels.tif", "map.tif", reference=INDEX + 1, **options)
    assert budget.spent == 6
    assert result.comparison.score.overall > 0.95
    assert (
        len(result.model.read_weights_)
        == len(result.comparison.entries["random"].fit.model.read_weights_)
        == 2
    )


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("name", ["RGB.byte.tif", "alpha.tif", "nz_elev.tif", "L7_ETMs.tif"])
def test_real_files_are_mapped_wherever_gdal_says_that_they_have_data(name, shared, monkeypatch):
    monkeypatch.setattr(scenes, "_WINDOW_VALUES", 1_000_000)
    with rasterio.open(shared / "user-files" / name) as file:
        band, place = file.read(1), (file.crs, file.transform)
        valid = file.read_masks()[:3].all(axis=0) & np.isfinite(band)
    truth = 1 + (band > band[valid].mean())
    painted = np.random.default_rng(0).random(band.shape) < 1_000 / valid.sum()
    qviz.classify(shared / "user-files" / name, truth * painted, "map.tif", smooth=0, **QUICK)
    assert np.array_equal(load("map.tif") > 0, valid)
    assert np.mean((load("map.tif") == truth)[valid]) > 0.97
    with rasterio.open("map.tif") as file:
        assert (file.crs, file.transform) == place
