"""`Recipe.history` limits everything but instructions, tools and the output schema."""

import pytest

import turnstate
from turnstate import OverBudget, Recipe

INSTRUCTIONS = "Follow the house style in everything that you write. " * 400
TOOL = {"name": "look", "description": "Looks a thing up. " * 300, "parameters": {"type": "object"}}
TOOLS = [{"type": "function", "function": TOOL}]


def begin(recipe):
    chat = turnstate.open(":memory:").session("s", recipe)
    chat.instruct(INSTRUCTIONS)
    return chat


def talk(recipe, scale=None):
    chat, reports = begin(recipe), []
    for n in range(25):
        chat.user(f"Question {n}: " + "what became of the order that I placed? " * 8)
        request = chat.request("openai-chat", model="m", tools=TOOLS)
        reports.append(request.report)
        reply = {"choices": [{"message": {"role": "assistant", "content": "It is coming. " * 9}}]}
        if scale:
            reply["usage"] = {"prompt_tokens": int(reports[0].tokens * scale) + 150 * n}
        chat.record(request, reply)
    return reports


def history(report):
    return report.tokens - report.layers["tools"] - report.layers["instructions"]


@pytest.mark.parametrize("scale", [None, 1.4])
def test_only_the_history_is_limited(scale):
    reports = talk(Recipe(history=1_000), scale)
    assert 600 < max(map(history, reports)) <= 1_000
    assert any(report.rebuild for report in reports)
    assert all(r.budget - 1_000 == r.tokens - history(r) > 4_000 for r in reports)


def test_the_tighter_limit_binds():
    total = talk(Recipe(history=800))[0].budget
    assert {r.budget for r in talk(Recipe(history=800, budget=total + 500))} == {total}
    assert max(r.tokens for r in talk(Recipe(history=5_000, budget=total))) <= total


@pytest.mark.parametrize(
    ("recipe", "named", "limit"),
    [
        (Recipe(history=5, budget=90_000), "Recipe.history is 5:", 5),
        (Recipe(history=500, budget=900), "the budget is 900:", 900),
    ],
)
def test_the_error_names_the_limit_that_was_passed(recipe, named, limit):
    chat = begin(recipe)
    chat.user("Where is the table that I ordered last week?")
    with pytest.raises(OverBudget, match=named) as caught:
        chat.request("openai-chat", model="m")
    assert caught.value.needed > caught.value.budget == limit


@pytest.mark.parametrize("preset", [Recipe.agent, Recipe.support, Recipe.companion, Recipe.archive])
def test_it_replaces_only_the_default_budget_of_a_preset(preset):
    assert (preset(history=900).budget, preset(history=900).history) == (None, 900)
    assert preset(history=900, budget=50_000).budget == 50_000
    assert preset(history=None) == preset() != preset(budget=None)


@pytest.mark.parametrize("wrong", [0, -1, 1.5, True, "9"])
def test_a_wrong_value_is_refused(wrong):
    with pytest.raises(turnstate.InvalidInput, match=r"Recipe\.history"):
        Recipe(history=wrong)
