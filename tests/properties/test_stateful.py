"""The whole API in random order, with reopening, against a model that does not use the library.

With TURNSTATE_THOROUGH=N it runs N times as many examples.
"""

import os
from collections import Counter

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from hypothesis.stateful import run_state_machine_as_test as run

from support.histories import History, formats, mostly, picks, step, talking, weighted, working
from support.lifetime import WholeApplication

budgets = st.sampled_from([None, None, 900, 1_500, 4_000])
remembering = weighted(
    (3, step("keyed", st.integers(0, 1))),
    (2, step("sync", st.integers(0, 3), st.integers(1, 3))),
    (3, step("change", st.sampled_from(["order", "order", "risk"]), st.booleans())),
    (2, step("retrieve")),
    (4, step("maintain", st.sampled_from([False, False, False, True]))),
    (2, step("search", picks)),
    (1, step("flag", picks)),
    (2, step("reopen", st.just("same"))),
)
erasures = st.sampled_from(["subject", "session", "lapse"])
forgetting = weighted(
    (4, step("redact", picks)), (2, step("expire", st.booleans())), (1, step("erase", erasures))
)
# One rule draws them all, because Hypothesis gives rules no weights and erasure must be rare.
steps = weighted((7, talking), (5, working), (7, remembering), (1, forgetting))


class Conversation(RuleBasedStateMachine):
    def __init__(self, database, seen):
        super().__init__()
        self.database, self.seen, self.app = database, seen, None

    @initialize(format=formats, budget=budgets, memory=mostly, ending=erasures)
    def open(self, format, budget, memory, ending):
        self.ending = ending
        self.app = WholeApplication(self.database, History(format, budget, []), memory, self.seen)

    @rule(step=steps, asks=st.booleans())
    def act(self, step, asks):
        self.app.play([step])
        self.seen[step[0]] += 1
        if asks:
            self.app.ask()

    @invariant()
    def agrees_with_the_model(self):
        self.app.check_views()

    def teardown(self):
        if self.app:
            try:
                self.app.reopen("same")
                self.app.check_store()
                self.app.erase(self.ending)
                self.app.check_store()
            finally:
                self.app.close()


def test_the_api_agrees_with_its_model(new_database):
    seen = Counter()
    seeded = settings(
        max_examples=18 * int(os.environ.get("TURNSTATE_THOROUGH") or 1),
        stateful_step_count=40,
        phases=[Phase.generate],
        derandomize=True,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run(lambda: Conversation(new_database(), seen), settings=seeded)
    cases = ["request", "state", "found", "retry", "hit", "sync", "keep", "reopen", "redact"]
    cases += ["maintain: state", "maintain: facts"]
    assert [case for case in cases if not seen[case]] == []
