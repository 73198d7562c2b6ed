"""A curator is one class, and what one wrote is safe with any other."""

from support.talk import ask, sent, tool_steps
from turnstate import Recipe
from turnstate._curator.interface import Curation
from turnstate._curator.standard import StandardCurator
from turnstate._events.kinds import Note


class Toy:
    """Keeps the first and last steps, and only counts the rest."""

    name = "toy"

    def due(self, scene):
        return None

    def curate(self, scene):
        first, *middle, last = scene.state.steps
        start = middle[0].seq
        note = Note(event=start, step=start, sort="tally", text=f"TALLY-{len(middle)} steps left")
        size = scene.meter.steps([first, last]) + 50
        return Curation([(start, last.seq - 1)], [], [note], first.seq + 1, size)


def curators(chat):
    return [event.data.get("curator") for event in chat.events() if event.kind == "rebuild"]


def test_a_toy_curator_is_used_and_named_in_the_log(store):
    chat = store.session("s", Recipe(budget=2000))
    chat._journal.curator = Toy()
    chat.user("Go")
    requests = tool_steps(chat, 20)
    assert "TALLY-" in sent(requests[-1])
    assert all(request.report.tokens <= 2000 for request in requests)
    assert set(curators(chat)) == {"toy"}
    assert store.verify() == []


def test_notes_of_an_unknown_sort_are_only_text(store):
    chat = store.session("s", Recipe(budget=2000))
    chat._journal.curator = Toy()
    chat.user("Go")
    old = tool_steps(chat, 20)[-1]
    chat._journal.curator = StandardCurator()
    before = len(curators(chat))
    requests = tool_steps(chat, 30)
    assert "TALLY-" in sent(next(r for r in requests if r.report.rebuild))
    assert "toy" not in curators(chat)[before:]
    assert ask(chat).report.tokens <= 2000
    assert chat.replay(old.id).body == old.body
