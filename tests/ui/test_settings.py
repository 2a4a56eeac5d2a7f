from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ui.demo import DemoSettings


@given(
    n=st.integers(2, 10_000),
    fraction=st.floats(0, 1),
    extras=st.lists(st.sampled_from("ab"), max_size=2),
    pause=st.none() | st.floats(0, 5),
    name=st.text() | st.sampled_from(["1", "null", "a&b=c", "[1]"]),
)
def test_a_link_gives_back_the_same_settings(n, fraction, extras, pause, name):
    settings = DemoSettings(n=n, at=n * fraction, extras=extras, pause=pause, name=name)
    query = dict(parse_qsl(urlencode(settings.to_query()), keep_blank_values=True))
    assert query.keys() == DemoSettings.model_fields.keys()
    assert DemoSettings().with_query(query) == settings


def test_a_field_follows_another_unless_it_is_set_too():
    assert DemoSettings().replace(n=100).at == 30
    assert DemoSettings().replace(n=100, at=7).at == 7


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"n": "1e9"}, "Points N cannot be 1000000000"),
        ({"n": "ten"}, "Points N cannot be 'ten'"),
        ({"at": "NaN"}, "Marker cannot be nan"),
        ({"at": "11"}, "Marker must lie between 0 and 10"),
        ({"m": "3"}, "no setting 'm'"),
        ({"extras": "[" * 100_000}, "Extras cannot be"),
    ],
)
def test_a_bad_value_is_named(query, message):
    with pytest.raises(ValueError, match=message):
        DemoSettings().with_query(query)
