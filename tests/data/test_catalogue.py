import runpy
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from qviz.cli import app
from qviz.data import catalogue
from qviz.data.datasets import load_curves, load_table


@pytest.fixture
def server(shared, tmp_path, monkeypatch):
    """Stand in for the data host on loopback, with an empty cache."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            if server.mode == "silent":
                done.wait(5)
                return
            self.send_response(404 if server.mode == "gone" else 200)
            self.end_headers()
            real = (shared / "data" / Path(self.path).name).read_bytes()
            self.wfile.write(real if server.mode == "well" else b"<html>Log in</html>")

        def log_message(self, *_):
            pass

    server, done = ThreadingHTTPServer(("127.0.0.1", 0), Handler), threading.Event()
    server.mode, server.requests = "well", []
    monkeypatch.setattr(catalogue, "HOST", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("QVIZ_DATA")
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    with server:
        yield server
        done.set()
        server.shutdown()


def test_a_set_is_downloaded_once_and_again_only_if_damaged(server, shared):
    [path] = catalogue.fetch("mlpf")
    catalogue.fetch("mlpf")
    assert server.requests == [f"/{catalogue.DATASETS['mlpf'].origin}/{path.name}"]
    path.write_text("damaged")
    assert catalogue.fetch("mlpf")[0].read_bytes() == (shared / "data" / path.name).read_bytes()


@pytest.mark.parametrize(
    ("mode", "cause"), [("gone", "answered 404"), ("portal", "wrong checksum"), ("silent", "did not answer")]
)
def test_a_failed_download_names_the_set_and_the_way_out_and_keeps_nothing(server, monkeypatch, mode, cause):
    server.mode = mode
    if mode == "silent":
        monkeypatch.setattr(catalogue, "TIMEOUT", 0.1)
    with pytest.raises(OSError, match=f"MLPF.*{cause}.*qviz data mlpf.*QVIZ_DATA"):
        catalogue.fetch("mlpf")
    assert not list(catalogue.folder().iterdir())


def test_qviz_data_is_only_read(server, tmp_path, monkeypatch):
    monkeypatch.setenv("QVIZ_DATA", str(tmp_path))
    with pytest.raises(OSError, match="lacks delphes"):
        catalogue.fetch("mlpf")
    assert not list(tmp_path.iterdir())
    (tmp_path / "delphes_trainings_processed.csv").write_text("x")
    with pytest.raises(OSError, match="damaged or changed"):
        catalogue.fetch("mlpf")
    assert not server.requests


def test_the_command_lists_without_downloading_and_downloads_every_set(server):
    listing = CliRunner().invoke(app, ["data"]).output
    assert (listing.count("missing"), server.requests) == (4, [])
    assert "Neteler and Mitasova" in listing
    assert CliRunner().invoke(app, ["data", "--all"]).output.count("present") == 4
    assert "Choose from curves" in str(CliRunner().invoke(app, ["data", "mnist"]).exception)


def test_tables_have_their_published_sizes(shared):
    mlpf, chlorophyll = load_table("mlpf"), load_table("chlorophyll")
    assert load_curves("mlpf").scores.shape == (296, 100)
    assert mlpf.frame[mlpf.features].shape == (295, 13)
    assert len(set(mlpf.groups)) == len(mlpf.frame.iloc[:, :7].drop_duplicates())
    assert chlorophyll.frame.shape == (2813, 6)
    assert np.isfinite(chlorophyll.frame.to_numpy()).all()


def test_the_built_in_curves_are_what_the_script_trains():
    train = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "learning_curves.py"))["train"]
    curves = load_curves("curves")
    assert curves.scores.shape == (300, 60)
    # Another BLAS may round differently, and flip an image or two.
    np.testing.assert_allclose(
        train(curves.hyperparameters.learning_rate[1], 1), curves.scores[1], atol=0.004
    )
