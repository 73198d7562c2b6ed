"""The curator that every session uses."""

from dataclasses import dataclass, field

from .interface import Curation, Scene
from .plan import plan
from .schedule import why_now
from .tuning import Tuning


@dataclass(frozen=True)
class StandardCurator:
    tuning: Tuning = field(default_factory=Tuning)
    name: str = "digest-1"

    def due(self, scene: Scene) -> str | None:
        return why_now(scene, self.tuning)

    def curate(self, scene: Scene, *, forced: bool) -> Curation:
        return plan(scene, self.tuning, forced)
