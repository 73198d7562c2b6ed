"""National ids and local phone numbers."""

import re
from importlib import import_module

import pytest

import turnstate
from turnstate import Mask, Recipe
from turnstate._privacy.detectors import find
from turnstate._privacy.detectors.id_table import IDS, Needs

EXAMPLES = {
    "BY": "MA1953684",
    "MU": "A150380123456G",
    "AD": "F-123456-K",
    "GH": "P0000803561",
}
"""For the regions whose examples in stdnum are of companies, or missing."""


def values(text, *regions):
    return [text[found.start : found.end] for found in find(text, regions=regions)]


@pytest.mark.parametrize(("region", "name"), sorted({(row.region, row.module) for row in IDS}))
def test_every_row_finds_a_valid_id_of_its_region(region, name):
    module = import_module(f"stdnum.{name}")
    quoted = re.findall(r"'([^'\n]+)'", module.__doc__)
    valid = [typed for typed in (*quoted, EXAMPLES.get(region, "")) if module.is_valid(typed)]
    assert any(values(f"My ID is {typed}, thanks", region) == [typed] for typed in valid)
    assert Mask(regions=[region]).regions == [region]


@pytest.mark.parametrize(
    ("region", "setting", "spellings"),
    [
        ("ES", "Soy Ana, {}.", ["12345678Z", "12.345.678-z", "12345678 Z"]),
        ("ES", "Soy Ana, {}.", ["X2482300W", "x-2482300-w"]),
        ("DE", "Hier: {}, danke", ["36574261809", "36 574 261 809"]),
        ("NL", "Het is {}.", ["111222333", "1112.22.333"]),
        ("ES", "Estoy en el {} hoy", ["612345678", "612 34 56 78", "+34 612 345 678"]),
        ("DE", "Ich bin unter {} da", ["030/901820", "030 901820", "+49 30 901820"]),
        ("CN", "请打{}找我", ["13812345678", "138 1234 5678"]),
        ("GB", "I am on {}", ["02079460958", "(020) 7946 0958"]),
    ],
)
def test_a_region_adds_its_numbers_however_they_are_typed(store, region, setting, spellings):
    chat = store.session("s", Recipe(mask=Mask(regions=[region.lower()])))
    (masked,) = {chat.user(setting.format(typed)).text for typed in spellings}
    assert re.sub(r"\[\w+\]", "{}", masked) == setting
    assert values(setting.format(spellings[0])) == []
    assert values(f"order {spellings[0]}", region) == []


@pytest.mark.parametrize(
    ("setting", "typed"),
    [
        ("我是{}谢谢", "11010519491231002X"),
        ("it is {}", "RCCMNL83S18D969H"),
        ("it is {}", "390.533.447-05"),
        ("it is {}", "RCC MNL 83S18 D969H"),
        ("it is {}", "110105 1949 1231 002X"),
        ("it is {}", "BOXW310820HNERXN09"),
        ("it is {}", "756.9217.0769.85"),
        ("it is {}", "12.531.909-2"),
        ("1 DNI 12345678A, 2 row 12345678Z, 3 DNI 12345678A, 4 DNI {}", "12345678Z"),
        ("Mi DNI es {}", "12345678Z"),
        ("The NIE for this order is {}", "X2482300W"),
        ("Meine Steuer-ID lautet {}", "36 574 261 809"),
        ("My German tax id is {}", "86095742719"),
    ],
)
def test_an_id_that_is_named_or_unmistakable_needs_no_region(setting, typed):
    assert values(setting.format(typed)) == [typed]
    assert find(setting.format(typed), ["email"]) == []


def test_each_unmistakable_id_has_an_example_above():
    """Its shape must also be in `_UNMISTAKABLE`, or it is never looked for."""
    rows = [row.region for row in IDS if row.needs is Needs.NOTHING]
    assert rows == ["BR", "CH", "CL", "CN", "IT", "MX"]


def test_a_wrong_checksum_a_date_or_a_sum_is_left_alone():
    text = (
        "12345678A, 36574261808, 110105194912310021, 2024-05-15, 1700000000, $612345678, 20123456"
    )
    assert values(text, "ES", "DE", "CN", "AR") == []


@pytest.mark.parametrize("region", ["XX", "Spain", "UK", "", 34])
def test_an_unknown_region_is_refused(region):
    with pytest.raises(turnstate.InvalidInput, match=r"Mask\.regions"):
        Mask(regions=[region])


def test_a_later_process_keeps_the_regions(new_database):
    where = new_database()
    with turnstate.open(where) as store:
        store.session("s", Recipe(mask=Mask(regions=["ES"])))
    with turnstate.open(where) as store:
        assert store.session("s").user("12345678Z").text.startswith("[NATIONAL_ID_")
