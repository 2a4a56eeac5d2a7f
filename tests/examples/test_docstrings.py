"""Every public name explains itself, and its example runs in an empty folder."""

import doctest
import inspect

import pytest
from numpydoc.docscrape import NumpyDocString

from scripts import reference

PUBLIC = reference.first_names()
every_name = pytest.mark.parametrize("name", PUBLIC)


def described(doc, *sections):
    entries = (entry for section in sections for entry in doc[section] if entry.desc)
    return {name.strip("*\\ ") for entry in entries for name in entry.name.split(",")}


@every_name
def test_the_docstring_gives_each_parameter_and_what_comes_back(name):
    thing = PUBLIC[name]
    doc, signature = NumpyDocString(inspect.cleandoc(thing.__doc__)), reference.signature(thing)
    sections = ("Parameters", "Other Parameters", "Attributes")
    assert set(signature.parameters if signature else ()) - described(doc, *sections) == set()
    if not inspect.isclass(thing) and inspect.signature(thing).return_annotation not in (None, "None"):
        assert doc["Returns"] or doc["Yields"]


@every_name
def test_the_docstrings_example_runs(name, monkeypatch, tmp_path):
    monkeypatch.setenv("QVIZ_DATA", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, None)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(example)
    assert (outcome.attempted > 0, outcome.failed) == (True, 0)


def test_the_reference_is_what_the_docstrings_say():
    stale = [path.name for path, text in reference.pages().items() if path.read_text("utf-8") != text]
    assert stale == [], "run python -m scripts.reference"
