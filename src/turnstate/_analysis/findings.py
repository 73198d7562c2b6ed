"""A study as tables and sentences, which the terminal and the HTML report both show."""

from importlib.util import find_spec
from statistics import median
from typing import NamedTuple

from .baselines import Limits
from .billing import EDITS, OUTPUT, PAUSES, Reported
from .compare import LABELS, Tally
from .pricing import NOTES
from .study import Study
from .verdict import Advice, recommend, verdict

_HEADINGS = 10
_ALWAYS_SHOWN = (PAUSES, EDITS, OUTPUT, NOTES)


class Table(NamedTuple):
    columns: list[str]
    """A title that starts with ">" is aligned right."""
    rows: list[list[str]]


class Findings:
    def __init__(self, study: Study) -> None:
        self.study, self.swept = study, len(study.totals) > 1
        self.limits: Limits = next(iter(study.totals))
        self.advice: Advice = verdict(study.any_total)
        if self.swept:
            self.limits, self.advice = recommend(study.totals)
        self.total = study.totals[self.limits]

    def how_to_use(self) -> list[str]:
        if not self.swept or self.advice.choice != "turnstate":
            return []
        history = self.limits.history
        return [
            f"In Python:      store.session(name, turnstate.Recipe(history={history}))",
            f"With an agent:  turnstate run --history {history} -- YOUR_COMMAND",
        ]

    def strategies(self) -> Table:
        dollars = [">Dollars", ">Share"] if self.total.in_dollars else []
        sizes = [">Tokens", ">Share"] * (not self.swept)
        bill = [">Cached bill", ">Share"] * (not (self.swept and dollars))
        columns = ["", *[">History"] * self.swept, *sizes, *bill, *dollars]
        columns += [">Used, kept", ">Said, kept", ">Over budget"]
        rows = [self._row(None, self.total, "append")]
        for limits, total in self.study.totals.items():
            rows += (self._row(limits, total, name) for name in LABELS if name != "append")
        return Table(columns, rows)

    def _row(self, limits: Limits | None, total: Tally, name: str) -> list[str]:
        cost, (tokens, bill) = total.costs[name], total.shares(name)
        start = [LABELS[name]]
        if self.swept:
            start.append(f"{limits.history:,}" if limits else "")
        cells = [] if self.swept else [f"{cost.tokens:,}", f"{tokens:.0%}"]
        if not (self.swept and total.in_dollars):
            cells += [f"{cost.bill:,.0f}", f"{bill:.0%}"]
        if total.in_dollars:
            cells += [_dollars(cost.dollars), f"{cost.dollars / total.costs['append'].dollars:.0%}"]
        cells += (f"{share:.1%}" for share in total.kept(name))
        if name == "turnstate" and total.refused:
            return [*start, *["-"] * len(cells), f"too small for {total.refused:,}"]
        return [*start, *cells, "" if self.swept and not limits else f"{cost.over:,}"]

    def spending(self) -> Table:
        """By heading, for appending and for turnstate at the chosen setting."""
        total = self.total
        names = ["append"] if total.refused else ["append", "turnstate"]
        books = [
            total.ledgers[n].dollars if total.in_dollars else total.ledgers[n].bill for n in names
        ]
        ranked = sorted({h for book in books for h in book}, key=lambda h: (-books[0].get(h, 0), h))
        shown = [h for n, h in enumerate(ranked) if n < _HEADINGS or h in _ALWAYS_SHOWN]
        groups = {h: [h] for h in shown} | {"Other": [h for h in ranked if h not in shown]}
        rows = []
        for label, headings in groups.items():
            amounts = [sum(book.get(h, 0) for h in headings) for book in books]
            if any(amount > 0 for amount in amounts):
                cells = [_dollars(a) if total.in_dollars else f"{a:,.0f}" for a in amounts]
                share = amounts[0] / (sum(books[0].values()) or 1)
                rows.append([label, cells[0], f"{share:.0%}", *cells[1:]])
        ours = f">turnstate at {self.limits.history:,}" if self.swept else ">turnstate"
        return Table(["Where the money goes", ">Appending", ">Share", ours][: len(names) + 2], rows)

    def checks(self) -> list[str]:
        """What the log says was really used, and what could not be priced."""
        total, notes = self.total, []
        if (real := total.reported).calls:
            note = (
                f"For {real.calls:,} of these {total.calls:,} calls the log reports {_used(real)}."
            )
            if real.calls == total.calls and real.bill:
                share = total.costs["append"].bill / real.bill
                note += (
                    f" The input bill modelled for appending is {share:.0%} of the reported one."
                )
            notes.append(note)
        if census := self.study.census:
            note = (
                f"These runs are a random sample of {census.runs:,} runs with {census.calls:,}"
                " calls; --sample sets its size."
            )
            if census.reported.calls:
                note += f" All the logs together report {_used(census.reported)}."
            notes.append(note)
        if total.unpriced:
            models = ", ".join(f"{name:.60}" for name, _ in total.unpriced.most_common(3))
            remedy = "give dollars for a million tokens with --price INPUT OUTPUT"
            if find_spec("genai_prices") is None:
                remedy = f"run pip install 'turnstate[prices]', or {remedy}"
            notes.append(
                f"No price is known for the model of {total.unpriced.total():,} calls ({models})."
                f" To count them in dollars, {remedy}."
            )
        return notes

    def method(self) -> str:
        runs = self.study.runs
        reads = " or ".join(f"{p:g}" for p in sorted({run.prices.read for run in runs}))
        writes = " or ".join(f"{p:g}" for p in sorted({run.prices.write for run in runs}))
        head = "If the log leaves out instructions and tools, --head gives their size."
        if heads := [run.head for run in runs if run.head]:
            head = (
                f"Every request is also billed for about {median(heads):,.0f} tokens of"
                " instructions and tools that the log leaves out."
            )
        dollars = " Dollars include output, estimated where the log reports less than it holds."
        dollars *= self.total.in_dollars
        return (
            "Tokens are estimated. The bill is in tokens of plain input: a cached prefix of"
            f" {runs[0].prices.minimum:,} or more costs {reads} a token, and the rest {writes}."
            f'{dollars} {head} "Used, kept" is the share that a request still held of the names'
            ' and lines that the recorded next step took from earlier. "Said, kept" is the same'
            " for sentences that people wrote. Neither says how well a model would answer from"
            " the shorter requests."
        )


def _dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.005 else f"${amount:,.2f}"


def _used(real: Reported) -> str:
    price = f", which is {_dollars(real.dollars)}" if real.dollars else ""
    return f"{real.tokens:,} tokens of input and {real.output:,} of output{price}"
