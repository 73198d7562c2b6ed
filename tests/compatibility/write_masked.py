"""Writes the store that `test_masked.py` carries on, whose text the first detectors masked.

    git archive 2135bb4 src | tar -x -C FOLDER
    PYTHONPATH=FOLDER/src:tests python tests/compatibility/write_masked.py

The store stands for what users of that commit have on disk, so no later code may write it again.
"""

import gzip
import tempfile
from pathlib import Path

import turnstate

STORE = Path(__file__).with_name("masked-2135bb4.sqlite.gz")
TEXTS = [
    "The card I used for this order is 4111 1111 1111 1111, or else 4111 1111 1111 1111",
    "See /find?to=jo%40example.com, Dear%20ann@example.com and ann@example.com",
    "Write to ann\u200bsmith@example.com, or call +44 20 79\xad46 0958",
    "Mi DNI es 12345678Z, 我是11010519491231002X",
    "Mi número de pedido es 4111111111111111",
    "The phone number for this order is 415-555-2671",
]
MESSAGES = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(TEXTS)]
OTHER = [*MESSAGES[:2], {"role": "user", "content": "No"}, {"role": "assistant", "content": "Oh"}]


def keyed_calls(chat):
    said = [chat.user(text, key=f"said {n}") for n, text in enumerate(TEXTS)]
    return [event.seq for event in (*said, chat.work.task(TEXTS[0], key="task"))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "masked.db")
        with turnstate.open(path) as store:
            recipe = turnstate.Recipe(mask=True)
            keyed_calls(store.session("keyed", recipe))
            for name in ("synced", "excluded", "redacted"):
                store.session(name, recipe).sync(MESSAGES)
            store.session("excluded").exclude(4)
            store.redact("redacted", 4)
        STORE.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
