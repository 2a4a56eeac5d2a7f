import pytest

import qviz
from qviz.dashboard import PAGES
from qviz.ui import results


@pytest.mark.parametrize("name", [name for name in PAGES if name != "alignment"])
def test_a_page_opens_on_the_results_that_the_server_prepared(name, monkeypatch):
    """The alignment page is left out, since its results take only milliseconds."""
    monkeypatch.setattr(results, "_prepared", [])
    with monkeypatch.context() as server:
        server.setattr(results.Result, "preparing", True)
        first = getattr(qviz, f"{name}_page")().wait()
    prepared = {key: result.value for key, result in first.results.items() if result.complete}
    first.close()
    second = getattr(qviz, f"{name}_page")().wait()
    assert second.view.main in prepared
    assert [key for key, value in prepared.items() if second.results[key].value is not value] == []
    second.close()
