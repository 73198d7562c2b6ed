"""Steps that stay or leave together, and steps that stay whatever the budget."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from .._formats.ties import links, pins
from .steps import Step


class Ties:
    """A step is tied to the latest one before it that defines an id to which it refers."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._groups: dict[int, dict[int, Step]] = {}
        blocks: dict[str, Step] = {}
        calls: dict[str, Step] = {}
        for step in steps:
            for entry in step.said:
                defines, refers = links(entry.message)
                for key in refers & blocks.keys():
                    self._join(blocks[key], step)
                blocks.update(dict.fromkeys(defines, step))
                calls.update(dict.fromkeys(entry.turn.ids, step))
            for key in (key for result in step.results for key in result.turn.ids):
                self._join(calls.get(key, step), step)

    def _join(self, earlier: Step, later: Step) -> None:
        if earlier is not later:
            group = self._groups.setdefault(earlier.seq, {earlier.seq: earlier})
            others = self._groups.get(later.seq, {later.seq: later})
            if others is not group:
                group.update(others)
                self._groups.update(dict.fromkeys(others, group))

    def whole(self, steps: Iterable[Step]) -> list[Step]:
        """These steps and all that are tied to them, oldest first."""
        found: dict[int, Step] = {}
        for step in steps:
            if step.seq not in found:
                found.update(self._groups.get(step.seq, {step.seq: step}))
        return [found[seq] for seq in sorted(found)]


def with_last_results(steps: Sequence[Step]) -> list[Step]:
    """Each step with the latest result of each of its calls, in whichever step that arrived."""
    last = {result.turn.ids: result for step in steps for result in step.results}
    found = []
    for step in steps:
        keys = [(key,) for entry in step.said for key in entry.turn.ids]
        results = tuple(last[key] for key in keys if key in last)
        same = not keys or [*map(id, results)] == [*map(id, step.results)]
        found.append(step if same else replace(step, results=results))
    return found


def pinned(steps: Sequence[Step]) -> list[Step]:
    """The steps that hold a provider's compaction, or a control that is still in force."""
    latest = {
        (entry.message.format, name): step
        for step in steps
        for entry in step.said
        for name in pins(entry.message)
    }
    return list({step.seq: step for step in latest.values()}.values())
