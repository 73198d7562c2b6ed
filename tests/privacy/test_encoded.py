"""Values that are percent-encoded, or hold invisible characters."""

import re
from urllib.parse import quote, quote_plus

import pytest

import turnstate
from turnstate import Mask, Recipe

VALUES = [
    *("jo.b+x@example.com", "josé@münchen.example", "4111 1111 1111 1111", "+44 20 7946 0958"),
    *("536-90-4399", "800101 5009 087", "GB82 WEST 1234 5698 7654 32", "2001:db8::8a2e:370:7334"),
    *("sk-proj-" + "a1B2c3D4e5" * 4, "390.533.447-05", "POL/77", "Zoë van Dyk", "Mr X"),
]


@pytest.fixture(scope="module")
def chat():
    def detector(text):
        return [(*found.span(), "person") for found in re.finditer("Mr X", text)]

    recipe = Recipe(mask=Mask(patterns={"policy": r"POL/\d+"}, detector=detector))
    with turnstate.open(":memory:", vault_key="a key of sufficient length") as store:
        yield store.session("s", recipe, known={"name": "Zoë van Dyk"})


def around(text):
    return re.sub(r"\[[A-Z_]+_[a-z]{6}\]", "{}", text)


def every_byte(value):
    return "".join(f"%{byte:02x}" for byte in value.encode())


@pytest.mark.parametrize("value", VALUES)
def test_an_encoded_value_is_masked_and_each_form_comes_back_as_it_stood(chat, value):
    tag = chat.user(value).text[-8:]
    for encode in (quote, lambda text: quote(quote(text))):
        setting = "Use {} or https://x.example/a%20b?q=Dear%20{}%2C%20hi&r=100%"
        text = setting.format(value, encode(value))
        masked = chat.user(text).text
        assert (around(masked), masked.count(tag), chat.unmask(masked)) == (setting, 2, text)
    for encode in (quote_plus, every_byte):
        setting = "/find?q=about+{}+please&n=1"
        assert around(chat.user(setting.format(encode(value))).text) == setting


@pytest.mark.parametrize("value", VALUES)
def test_invisible_characters_hide_nothing(chat, value):
    setting = "a\u200db \u200e{}\u200f c\xad"
    plain = chat.user(setting.format(value)).text
    for unseen in "\u200b\u200c\u200d\xad\u2060\ufeff\u202a\u2066\U000e0020":
        for typed in (unseen.join(value), value[:3] + unseen + value[3:]):
            assert chat.user(setting.format(typed)).text == plain
    assert around(plain) == setting


def test_a_tool_gets_the_value_without_them(chat):
    assert chat.unmask(chat.user("an\u200bn@exam\xadple.org").text) == "ann@example.org"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("4111111111111111\u200b378282246310005", "{}\u200b{}"),
        ("jo%40example.com\u200b12, j%E2%80%8Bo%40example.com", "{}\u200b12, {}"),
        ("?to=jo+tag@example.com&tel=+14155552671", "?to={}&tel={}"),
        ("api_key=" + "a1B2c3D4e5" * 3 + "+" + "f6G7h8" * 3, "api_key={}"),
        ("100%de 5%20 %ff%c0%80 %ed%a0%80 x=1+2", "100%de 5%20 %ff%c0%80 %ed%a0%80 x=1+2"),
    ],
)
def test_what_only_looks_encoded_is_read_as_it_stands(chat, text, left):
    assert around(chat.user(text).text) == left
