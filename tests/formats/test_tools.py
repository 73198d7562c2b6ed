import pytest

from support.shared import rows
from turnstate._base.errors import CannotCarry, InvalidInput
from turnstate._formats.tools import convert_tools

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
NAMED = {"name": "weather", "description": "Today's weather."}
SHAPES = {
    "openai-chat": {"type": "function", "function": {**NAMED, "parameters": SCHEMA}},
    "openai-responses": {"type": "function", **NAMED, "parameters": SCHEMA, "strict": False},
    "anthropic": {**NAMED, "input_schema": SCHEMA},
    "gemini": {"function_declarations": [{**NAMED, "parameters_json_schema": SCHEMA}]},
}


@pytest.mark.parametrize("source", SHAPES)
@pytest.mark.parametrize("target", SHAPES)
def test_every_shape_converts_to_every_other(source, target):
    assert convert_tools(target, [SHAPES[source]]) == [SHAPES[target]]


@pytest.mark.parametrize("format", SHAPES)
def test_recorded_tools_pass_untouched_and_convert_or_say_why_not(format):
    converted = 0
    for row in rows(f"data/wire/{format}.jsonl"):
        tools = row["request"].get("tools") or []
        tools = [tools] if isinstance(tools, dict) else tools  # Gemini takes a lone group too
        assert [id(tool) for tool in convert_tools(format, tools)] == [id(tool) for tool in tools]
        for target in SHAPES.keys() - {format}:
            try:
                once = convert_tools(target, tools)
            except CannotCarry:
                continue
            assert convert_tools(target, once) == once
            converted += bool(once)
    assert converted > 20


def test_geminis_dialect_becomes_json_schema():
    tags = {"type": "ARRAY", "items": {"type": "STRING", "enum": ["A"]}, "max_items": "3"}
    properties = {"type": tags, "nullable": {"type": "INTEGER", "nullable": True}}
    declaration = {"name": "f", "parameters": {"type": "OBJECT", "properties": properties}}
    [tool] = convert_tools("anthropic", [{"functionDeclarations": [declaration]}])
    assert tool["input_schema"]["properties"] == {
        "type": {"type": "array", "items": {"type": "string", "enum": ["A"]}, "maxItems": 3},
        "nullable": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
    }


def test_functions_share_one_gemini_group_and_get_a_schema():
    empty = {"type": "object", "properties": {}}
    assert convert_tools("gemini", [{"name": "a"}, {"googleSearch": {}}, {"name": "b"}]) == [
        {"function_declarations": [{"name": n, "parameters_json_schema": empty} for n in "ab"]},
        {"googleSearch": {}},
    ]


def test_strict_stays_with_its_provider():
    tool = {**SHAPES["openai-responses"], "strict": True}
    assert convert_tools("local-chat", [tool])[0]["function"]["strict"] is True
    assert convert_tools("anthropic", [tool]) == [SHAPES["anthropic"]]


@pytest.mark.parametrize(
    ("owner", "tool", "name"),
    [
        ("anthropic", {"type": "web_search_20250305", "name": "web_search"}, "web_search_20250305"),
        ("openai-responses", {"type": "code_interpreter"}, "code_interpreter"),
        ("openai-chat", {"type": "custom", "custom": {"name": "sql"}}, "custom"),
        ("gemini", {"google_search": {}, "function_declarations": []}, "google_search"),
    ],
)
def test_a_built_in_tool_goes_only_to_its_own_provider(owner, tool, name):
    assert convert_tools(owner, [tool]) == [tool]
    for target in SHAPES.keys() - {owner}:
        with pytest.raises(CannotCarry, match=name):
            convert_tools(target, [tool])


def test_a_new_kind_of_tool_passes():
    assert convert_tools("anthropic", [{"type": "teleport"}]) == [{"type": "teleport"}]
    assert convert_tools("gemini", [{"teleport": {}}]) == [{"teleport": {}}]


@pytest.mark.parametrize(
    ("format", "tool", "cause"),
    [
        ("openai-chat", "weather", "must be an object"),
        ("gemini", {}, "not a tool definition"),
        ("gemini", {"description": "nameless"}, "not a tool definition"),
        ("openai-chat", {"type": "function", "function": None}, "no name"),
        ("openai-chat", {"functionDeclarations": [{"name": "a.b"}]}, r"named 'a\.b'"),
        ("openai-chat", {"name": "a" * 65}, "needs"),
        ("gemini", {"name": "1st"}, "named '1st'"),
        ("gemini", {"functionDeclarations": {"name": "a"}}, "in a list"),
        ("anthropic", {"name": "a", "input_schema": "{}"}, "not a schema"),
        ("anthropic", SHAPES["gemini"], "repeats the name"),
    ],
)
def test_a_bad_definition_is_refused_with_its_place(format, tool, cause):
    with pytest.raises(InvalidInput, match=rf"tools\[1\].*{cause}"):
        convert_tools(format, [SHAPES["anthropic"], tool])
