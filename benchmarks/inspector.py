"""How long the inspector's pages take to open in Chromium, on a large store.

    python benchmarks/inspector.py [--turns 10000] [--sessions 100000] [--keep FILE]

The store is made through the library, which takes minutes; with --keep, a later run uses it again.
It has a long session with a budget, a summary, facts, a working set and exclusions; one as long
that was imported and sent whole, with no budget; and many short ones. It is then copied to a
Postgres server of the benchmark's own.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import turnstate
from turnstate._stores.copy_rows import copy_rows
from turnstate.inspector import app

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.browsing import chromium, serving
from support.keeper import Keeper
from support.postgres import Postgres
from support.talk import calling, completion, words

VISITS = 5


def build(path, turns, sessions):
    recipe = turnstate.Recipe.companion(facts=turnstate.Facts(every=5))
    with turnstate.open(path) as store, store._atomic():
        for n in range(sessions):
            store.session(f"order-{n}", subject=f"customer-{n // 3}").user("Where is my table?")
        chat, said = store.session("long", recipe, subject="ann"), []
        chat.instruct(words(300, "rule"))
        for n in range(turns):
            question, answer = f"Today is day {n}. {words(30)}", words(60, f"reply{n}")
            asked = chat.user(f"I moved to Town{n}. {question}" if n % 200 == 0 else question)
            if n % 5 == 0:
                chat.record(chat.request("openai-chat", model="m"), completion(calling(f"c{n}")))
                chat.tool_result(f"c{n}", words(300, f"row{n}"))
            chat.record(chat.request("openai-chat", model="m"), completion(answer))
            if n % 20 == 0:
                chat.work.decide(f"choice-{n % 100}", f"Take route {n}.", source=asked)
            if n % 500 == 250:
                chat.exclude(asked)
            chat.maintain(Keeper())
            said += [{"role": "user", "content": question}]
            said += [{"role": "assistant", "content": answer}]
        store.session("imported").add(said)
        store.session("imported").request("openai-chat", model="m")


def copy(path, url):
    """As `turnstate move` does, but without replaying every request."""
    with turnstate.open(path) as file, turnstate.open(url) as server, server._atomic():
        copy_rows(file._log.database, server._log.database)
        server._log.database.run("ANALYZE")


def pages(store):
    log = store.session("long").events()
    first, middle = (next(e.seq for e in log[n:] if e.kind == "user") for n in (0, len(log) // 2))
    rebuilt = next(e.seq for e in log[middle:] if e.kind == "request" and "rebuild" in e.data)
    return {
        "Sessions": "",
        "Sessions, last page": f"?page={-(-len(store.sessions()) // 50)}",
        "Sessions, search": "?q=customer-77",
        "Overview": "charts?session=long",
        "Timeline": "timeline?session=long",
        "Timeline, the person's, from the middle": (
            f"timeline?session=long&audience=user&from={middle}"
        ),
        "Latest request": "request?session=long",
        "Request after a rebuild": f"request?session=long&n={rebuilt}",
        "First message": f"event?session=long&n={first}",
        "Middle message": f"event?session=long&n={middle}",
        "Memory": "memory?session=long",
        "Memory in the middle": f"memory?session=long&n={middle}",
        "What if, the first 100 requests": "what-if?session=long&budget=4000",
        **{
            f"Imported: {view}": f"{view}?session=imported&budget=4000"
            for view in ("charts", "timeline", "request", "event", "memory", "what-if")
        },
    }


def visit(tab, url):
    """Milliseconds until the page has loaded, and of this process's CPU: mostly the server's."""
    wall, cpu = time.perf_counter(), time.process_time()
    assert tab.goto(url).ok, url
    return (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000


def measure(where, tab):
    with turnstate.open(where) as store, serving(app(store)) as url:
        for label, page in pages(store).items():
            walls, cpus = zip(*(visit(tab, url + page) for _ in range(VISITS)), strict=True)
            yield label, (median(walls), max(walls), median(cpus))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--turns", type=int, default=10_000)
    parser.add_argument("--sessions", type=int, default=100_000)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = options.keep or Path(folder, "large.db")
        if not path.exists():
            build(path, options.turns, options.sessions)
        with Postgres() as server, chromium() as browser:
            copy(path, server.url)
            tab = browser.new_page()
            sqlite, postgres = (dict(measure(where, tab)) for where in (path, server.url))
    print("| Page, ms | SQLite: median | Slowest | CPU | Postgres: median | Slowest | CPU |")
    print("|-|-|-|-|-|-|-|")
    for label in sqlite:
        print(f"| {label} | {' | '.join(f'{ms:,.0f}' for ms in sqlite[label] + postgres[label])} |")


if __name__ == "__main__":
    main()
