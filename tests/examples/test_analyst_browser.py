"""An analyst's job on the map page, in a browser."""

import numpy as np
import pytest

from tests.mapping.test_analyst import NAMES, files  # noqa: F401
from tests.mapping.test_classification import INDEX, load


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_polygons_train_a_model_that_maps_the_next_scene(visitor, tmp_path):
    page = visitor.open("map", rounds=1, smooth=10).page
    visitor.upload("image", tmp_path / "scene.tif").upload("labels", tmp_path / "plots.geojson")
    assert "Which column" in visitor.error()
    visitor.control("field").locator("select").select_option(label="cover")
    assert "Outside the scene: 1" in visitor.settle().control("labels").inner_text()
    assert tuple(box.input_value() for box in page.get_by_label("Class name").all()) == NAMES

    visitor.upload("image", tmp_path / "next.tif").control("keep_model").locator("input").check()
    with visitor.settle().page.expect_download() as download:
        page.get_by_role("button", name="Export", exact=True).click()
    assert np.array_equal(load(download.value.path()), 3 - INDEX)
    assert (visitor.error(), visitor.faults()) == ("", [])
