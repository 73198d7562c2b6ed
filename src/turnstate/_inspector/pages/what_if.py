"""The same conversation under other settings."""

from dataclasses import replace

from ..._analysis import figures
from ..._base.errors import InvalidInput
from .. import charts, what_if
from ..charts import Series
from .query import Values, number
from .session import Session


def view(session: Session) -> Values:
    name, budget = session.query.get("recipe", ""), number(session.query, "budget")
    if name and name not in what_if.RECIPES:
        raise InvalidInput(f"recipe must be one of {', '.join(what_if.RECIPES)}")
    logged = what_if.logged_recipe(session.unexpired)
    history = number(session.query, "history") or None
    recipe = what_if.RECIPES[name](prices=logged.prices, history=history) if name else logged
    recipe = replace(recipe, budget=budget or recipe.budget, history=history or recipe.history)
    most = number(session.query, "requests") or what_if.REQUESTS
    values: Values = {
        "recipes": what_if.RECIPES,
        "recipe": name,
        "budget": budget or "",
        "most": most,
        "usual": recipe.budget,
        "history": history or "",
        "usual_history": recipe.history,
        "outcome": None,
    }
    if not (name or budget or history or "requests" in session.query):
        return values
    # A budget that is typed in holds throughout, where the logged one may have changed on the way.
    typed = bool(name or budget or history)
    values["unchanged"] = not typed or what_if.logged_recipes(session.unexpired) == [recipe]
    if values["unchanged"]:
        outcome = what_if.as_logged(session.unexpired, most)
    else:
        outcome = what_if.play(session.unexpired, recipe, most)
    values["outcome"] = outcome
    if outcome.points:
        asked, head = set(outcome.asked), session.head._replace(seq=outcome.asked[-1])
        real = [p for p in figures.points(session.log, head) if p.seq in asked]
        sizes = Series("as sent", "append", [p.tokens for p in real])
        bills = [
            Series("as sent", "append", [p.bill for p in real]),
            Series("what if", "turnstate", [p.bill for p in outcome.points]),
        ]
        values["charts"] = [charts.tokens(outcome.points, sizes), charts.bill(bills)]
        values["totals"], values["real"] = map(figures.totals, (outcome.points, real))
    return values
