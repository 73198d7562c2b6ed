"""The twins of what a session hands out."""

from collections.abc import Awaitable, Iterator
from typing import Generic

from ..memory.facts import Fact, FactList
from ..typed.typed_state import Model, TypedState
from ..work.entries import Work
from ..work.plans import Plan
from ..work.threads import Thread
from .threads import Twin, awaited, off_loop


class AsyncWork(Twin[Work]):
    """The asyncio version of `Work`. It has the same methods, and you await them."""

    task = awaited(Work.task)
    constrain = awaited(Work.constrain)
    decide = awaited(Work.decide)
    artifact = awaited(Work.artifact)
    todo = awaited(Work.todo)
    lesson = awaited(Work.lesson)
    done = awaited(Work.done)
    remove = awaited(Work.remove)
    entries = awaited(Work.entries)


class AsyncPlan(Twin[Plan]):
    """The asyncio version of `Plan`. It has the same methods, and you await them."""

    propose = awaited(Plan.propose)
    approve = awaited(Plan.approve)
    complete = awaited(Plan.complete)
    approved = awaited(Plan.approved)
    draft = awaited(Plan.draft)


class AsyncThread(Twin[Thread]):
    """The asyncio version of `Thread`. Await `conclude` and `abandon`."""

    def __init__(self, sync: Thread) -> None:
        super().__init__(sync)
        self.name, self.seq = sync.name, sync.seq

    conclude = awaited(Thread.conclude)
    abandon = awaited(Thread.abandon)


class AsyncTypedState(Twin[TypedState[Model]], Generic[Model]):
    """The asyncio version of `TypedState`. Await its methods and its `seq` property."""

    def __init__(self, sync: TypedState[Model]) -> None:
        super().__init__(sync)
        self.name = sync.name

    async def get(self) -> Model:
        """Returns the current value, as `TypedState.get` does."""
        return await off_loop(self._sync.get)

    @property
    def seq(self) -> Awaitable[int]:
        """A number that identifies the latest change, as `TypedState.seq` is. Await it."""
        return off_loop(lambda: self._sync.seq)

    set = awaited(TypedState.set)
    history = awaited(TypedState.history)


class AsyncFactList(Twin[FactList]):
    """The asyncio version of `FactList`. Read it like a list, and await its methods."""

    def __len__(self) -> int:
        return len(self._sync)

    def __iter__(self) -> Iterator[Fact]:
        return iter(self._sync)

    def __getitem__(self, index: int) -> Fact:
        return self._sync[index]

    def __eq__(self, other: object) -> bool:
        return self._sync == (other._sync if isinstance(other, AsyncFactList) else other)

    def __repr__(self) -> str:
        return repr(self._sync)

    set = awaited(FactList.set)
    correct = awaited(FactList.correct)
    remove = awaited(FactList.remove)
