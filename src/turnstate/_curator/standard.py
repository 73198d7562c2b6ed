"""The curator that every session uses.

Theory of operation
-------------------

The aim is that a colleague who was given only the request could take the work over. The curator
has no model, so it never paraphrases: it chooses among the words that are there.

First, steps claim the room (`keeping`): the request being worked on, whatever the model has not yet
seen, what the application wants kept, and the newest steps. The rest leaves, and is read by the
role of each tool (`actions`, `outputs`, `speech`) into material for notes (`sources`). What later
calls have made untrue is taken out of that material (`current`).

The digest has three sections, which differ in how fast they go out of date.

- The *story* is what people and the assistant said, and the calls that did something. It stays
  true, so each rebuild only adds a page to it, and the provider's cache keeps the earlier pages.
  Only when it has outgrown its share is it made again, shorter.
- *Excerpts* of files and output go out of date with each edit, and the work moves on from them.
  They are chosen afresh at each rebuild, from the old excerpts and the steps that leave.
- The *status* (`status`) is not chosen but derived: files changed, checks, commits and the to-do
  list, each once. It comes last, next to the steps that carry on from it.

Within a section, passages compete by worth for their tokens (`choose`, `worth`, `tuning`). Prose is
worth something for who said it. Code and output are worth the names and lines in them that the
request does not hold yet. A value is never kept without its line.

The curator sees only the state, never the log, so a rebuild costs the same at any length, and what
one rebuild drops the next cannot bring back. The exception is a note that gives way to a large new
message: it is *parked*, which keeps it in the state without sending it.

`schedule` decides when a request that fits is worth rebuilding all the same. The requests before a
rebuild each read a few steps for it (`reading`, `passages`), so that it has only to choose.
"""

from dataclasses import dataclass, field

from .interface import Curation, Scene
from .plan import plan
from .reading import Reading
from .schedule import why_now
from .tuning import Tuning


@dataclass(frozen=True)
class StandardCurator:
    tuning: Tuning = field(default_factory=Tuning)
    name: str = "digest-2"

    def due(self, scene: Scene) -> str | None:
        if not (why := why_now(scene, self.tuning)):
            Reading.of(scene, self.tuning).ahead(scene)
        return why

    def curate(self, scene: Scene) -> Curation:
        return plan(scene, self.tuning)
