"""A contender in a process of its own, so that nobody pays for another's heap or threads."""

import gc
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter

from .contenders import ROWS, WHOLE_HISTORY, disk
from .workload import turn


class Conversation:
    def __init__(self, row, path):
        self.row, self.path = row, path
        self.turns = self.content = 0
        self.contender = ROWS[row][1](path)

    def _next(self):
        self.turns += 1
        self.latest = turn(self.turns)
        self.content += self.latest.size
        return self.latest

    def _check(self, history):
        whole = self.row not in WHOLE_HISTORY or len(history) == 4 * self.turns
        wanted = [self.latest.question, "<found"] if self.row == "search" else [self.latest.reply]
        if not whole or not all(text in str(history[-3:]) for text in wanted):
            raise RuntimeError(f"{self.row}: the history is wrong at turn {self.turns}")

    def fill(self, length):
        """The last turn is played, to warm up."""
        if length > self.turns:
            self.contender.fill(self._next() for _ in range(length - self.turns - 1))
            self.play(1)
        if (found := self.contender.durability()) != ["wal", 2]:
            raise RuntimeError(f"{self.row} has {found}, not WAL with synchronous = FULL")

    def play(self, count):
        """Seconds for each of the next turns."""
        times = []
        for given in [self._next() for _ in range(count)]:
            start = perf_counter()
            history = self.contender.play(given)
            times.append(perf_counter() - start)
        self._check(history)
        return times

    def reopen(self, then):
        """Seconds from nothing open to the first history. Then it plays some turns."""
        self.contender.close()
        del self.contender
        gc.collect()
        start = perf_counter()
        self.contender = ROWS[self.row][1](self.path)
        history = self.contender.history()
        took = perf_counter() - start
        self._check(history)
        if then:
            self.play(then)
        return [took]

    def status(self):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        memory = peak if sys.platform == "darwin" else peak * 1024
        return {
            "turns": self.turns,
            "content": self.content,
            "disk": disk(self.path),
            "memory": memory,
        }


def _start(row, path):
    global _conversation
    _conversation = Conversation(row, path)


def _call(method, *arguments):
    return getattr(_conversation, method)(*arguments)


class Lane(ProcessPoolExecutor):
    def __init__(self, row, length, path):
        super().__init__(1, multiprocessing.get_context("spawn"), _start, (row, path))
        self.row, self.length = row, length
        self.label, self.slow = ROWS[row][0], row in WHOLE_HISTORY

    def begin(self, method, *arguments):
        return self.submit(_call, method, *arguments)

    def ask(self, method, *arguments):
        return self.begin(method, *arguments).result()
