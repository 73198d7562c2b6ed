"""The `clear` baseline against that of the public scorer, which shares no code with it."""

import runpy
from itertools import islice, pairwise

from support.shared import shared
from turnstate._analysis.baselines import Limits, clear
from turnstate._analysis.pricing import Measurer, Priced, size


def test_a_commands_output_can_be_blanked_and_the_task_cannot():
    command = "```bash\nls\n```"
    said = [("system", command), ("user", "Fix it."), ("assistant", command)]
    said += [("user", "<output>a.py</output>"), ("assistant", command), ("user", "No, stop.")]
    pieces = Measurer("openai-chat", "m").messages([{"role": r, "content": c} for r, c in said])
    assert [index for index, piece in enumerate(pieces) if piece.blank] == [3]


def test_given_the_scorers_counts_it_cuts_tool_results_as_the_scorer_does():
    scorer = runpy.run_path(str(shared("tools/score_requests.py")))
    cuts = 0
    for run in islice(scorer["lines"](shared("data/agent-runs/coding-anthropic.jsonl.gz")), 3):
        messages = scorer["read"](run)
        ours = Measurer("anthropic", "m").messages(run["messages"])
        pieces = []
        for message, piece in zip(messages, ours, strict=True):
            blank = piece.blank and Priced(piece.role, "", 4 + len("[omitted]") / 4)
            pieces.append(piece._replace(tokens=scorer["size"]([message]), blank=blank))
        theirs, sent = scorer["Clear"](10_000), []
        starts = [index for index, message in enumerate(messages) if message.role == "assistant"]
        for call, (start, end) in enumerate(pairwise([0, *starts])):
            whole = sent + pieces[start:end]
            sent = clear(whole, Limits(10_000, None))
            cuts += sent != whole
            assert size(sent) == scorer["size"](theirs("", call, messages[:end]))
    assert cuts > 5
