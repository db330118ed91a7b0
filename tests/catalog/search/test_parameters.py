from datetime import date

import pytest

from catalog.errors import InvalidParameter
from catalog.search.parameters import SearchParameters, ServerParameters


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"bbx": "1"}, "bbx: unknown parameter; did you mean 'bbox'"),
        ({"q": "x" * 501}, "q: .*limit is 500"),
        ({"bbox": "5,47,10,45"}, "bbox: south .* above north"),
        ({"bbox": "1,2,3,4", "place": "Bern"}, "place: can't be combined with bbox"),
        ({"point": "nan,1"}, "point: 'nan' is not a number"),
        ({"relation": "withn"}, "relation: .*did you mean 'within'"),
        ({"status": "offline"}, "status: .*choose from up, degraded"),
        ({"datetime": "31.12.2020"}, "datetime: .*2020-12-31"),
        ({"changed": "2021/2020"}, "changed: the start is after"),
        ({"limit": "1001"}, "limit: .*0 to 1,000; cursor"),
        ({"offset": "-1"}, "offset: '-1' is not a whole number"),
        ({"queryable": "maybe"}, "queryable: .*neither true nor false"),
        ({"cursor": 'x" OR'}, "cursor: start with"),
        ({"cursor": "*", "offset": 5}, "offset: can't be combined"),
        ({"facets": "categry"}, "facets: .*did you mean 'category'"),
        ({"crs": "web mercator!"}, "crs: .*EPSG:3857"),
        ({"group": "zz"}, "group: expected"),
        ({"sort": ["title", "newest"]}, "sort: is given more than once"),
        ({"server": "x" * 3000}, "server: is longer"),
    ],
)
def test_errors_name_the_parameter_and_the_cause(values, message):
    with pytest.raises(InvalidParameter, match=message):
        SearchParameters.parse(values)


def test_takes_forms_and_python_values():
    parsed = SearchParameters.parse(
        {"q": "a\0b", "place": "", "bbox": (1, 2.5, 3, 4), "added": date(2020, 1, 2), "crs": 3857}
        | {"sort": "Title", "facets": ["status", "format"], "format": "image/svg xml"}
    )
    assert (parsed.q, parsed.place, parsed.box) == ("a b", None, (1, 2.5, 3, 4))
    assert (parsed.added, parsed.crs, parsed.sort) == ("2020-01-02", "EPSG:3857", "title")
    assert (parsed.facet_names, parsed.format) == (("status", "format"), "image/svg+xml")


@pytest.mark.parametrize("model", [SearchParameters, ServerParameters])
def test_every_example_is_valid(model):
    for name, field in model.model_fields.items():
        assert field.description
        assert getattr(model.parse({name: field.examples[0]}), name) == field.examples[0]


def test_a_version_names_the_nearest():
    with pytest.raises(InvalidParameter, match=r"did you mean '1\.3\.0'"):
        ServerParameters.parse({"version": "1.3"})


@pytest.mark.parametrize(
    ("ends", "text"),
    [((date(2020, 1, 2), None), "2020-01-02/.."), ((2018, "2020-06"), "2018/2020-06")],
)
def test_a_period_may_be_a_tuple_of_its_ends(ends, text):
    assert SearchParameters.parse({"datetime": ends}).datetime == text
