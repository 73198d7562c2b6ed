"""Sessions that hold what the second format added to a store."""

import json

from support.digests import exited, later, run, use
from support.keeper import messages_in
from support.lists import Said, call, response, talk, turns
from support.provider import Say
from support.proxied import proxied
from support.talk import ask, calling, completion, words
from turnstate import Facts, Mask, Recipe, Search, Summary
from turnstate._analysis.transfer import import_runs
from turnstate._transcripts.reading import iter_runs
from turnstate.testing import ScriptedModel

MODEL = {"format": "openai-chat", "model": "m"}
PATH = "/v1/chat/completions"
ALLERGIES = {
    "I am allergic to nuts": "nuts",
    "I am allergic to eggs too": "nuts, eggs",
    "It is only soy now": "kiwi",  # A wrong answer, so that the user's words stand in for it.
}
ADDED = {
    "recipe": "known regions lifetime scope endings history tool_roles recall_command notice",
    "description": "title metadata",
    "user": "recap",
    "assistant": "model unseen follows mark",
    "tool_result": "unseen loans",
    "context": "loans",
    "rewind": "branch resumes side",
    "strike": "fact",
    "work": "said_by said_at",
    "summary": "change",
    "facts": "quoted adds vital pinned until",
    "rebuild": "curator end source section file times cites in_call parked",
    "request": "recall labels caching breaks copied",
}
"""The new fields of each kind of event, at any depth, all of which the stored file must use."""


def remember(store):
    """One person's two conversations, of which the second borrows from the first."""
    recipe = Recipe(
        mask=Mask(regions=["ES"]),
        facts=Facts(lifetime=10**9),
        summary=Summary(every=20),
        search=Search(scope="subject", endings=1),
    )
    lender = store.session("lender", recipe, subject="q", known={"name": "Ada King"})
    lender.describe(title="Glazes", metadata={"folder": "pots"})

    def answer(request):
        said = [(n, text.split(".")[0]) for n, role, text in messages_in(request) if role == "user"]
        if request.purpose == "summary":
            lines = (f"- {text} [#{n}]{' [change]' * ('now' in text)}" for n, text in said)
            return completion("\n".join(lines))
        found = [
            {"name": "allergy", "value": ALLERGIES[text], "quote": text, "vital": True}
            for _, text in said
            if text in ALLERGIES
        ]
        return completion(json.dumps({"facts": found}))

    for text in (*ALLERGIES, "My name is Ada King", "I chose the celadon glaze", "Goodbye"):
        lender.user(f"{text}.")
        lender.assistant(f"Noted. {words(30)}")
        lender.maintain(answer, **MODEL)
    store.facts("q").set("plan", "premium", pinned=True)

    borrower = store.session("borrower", recipe, subject="q")
    borrower.user("Hello again")
    ask(borrower, tools=borrower.tools("openai-chat"))
    borrower.add([calling("find", name="memory_search", query="soy")])
    borrower.run_tool(borrower.pending_calls()[0])
    borrower.user("Which glaze was it?")
    request = ask(borrower, params={"response_format": {"type": "json_object"}})
    borrower.record(request, completion('{"glaze": "celadon"}'))
    borrower.user("Are you sure?")
    borrower.assistant("No.")
    borrower.regenerate(key="again")


def notice(store):
    chat = store.session("noticing", Recipe(notice=True))
    said = chat.user("A gift under £30.")
    change = {"message": said.seq, "quote": "under £30", "kind": "constraint"}
    change |= {"name": "budget", "value": "£30"}
    chat.maintain(ScriptedModel(json.dumps({"changes": [change]})), **MODEL)


def code(store):
    """An agent's run, whose digest has each section."""
    roles = {"pay": "acts"}
    chat = store.session("agent", Recipe(history=3000, tool_roles=roles, recall_command="recall"))
    chat.user("Fix the invoice.")
    source = "\n".join(f"def total_{n}(rows):\n    return sum(rows) * {n}" for n in range(20))
    use(chat, "Read", {"file_path": "invoice.py"}, source)
    use(chat, "Read", {"file_path": "terms.txt"}, words(240, "term"))
    for n in range(2):
        edit = {"old_string": f"sum(rows) * {n}", "new_string": f"round(sum(rows), {n + 2})"}
        use(chat, "Edit", {"file_path": "invoice.py", **edit}, "The file has been updated.")
        run(chat, "pytest", exited(1 - n, ("1 failed", "1 passed")[n]))
    for n in range(8):
        use(chat, "pay", {"n": n}, f"TX-4881{n}")
    later(chat)
    use(chat, "Read", {"file_path": "terms.txt"}, "File unchanged since last read.")
    ask(chat)
    chat.user("word " * 2200)
    ask(chat)


def follow_habits(store):
    """A caller's list, with a call for a title beside it, that then starts from its own summary."""
    chat, history, job = store.session("habits"), turns(6), "You keep a pottery's ledger."
    for n in range(1, len(history), 2):
        request = call(chat, "anthropic", history[:n], job)
        chat.record(request, response("anthropic", history[n]))
    call(chat, "anthropic", talk("Name this chat"), "Write a short title.")
    summary = Said("user", f"So far: {words(90, 'point')}")
    call(chat, "anthropic", [summary, *history[-3:], Said("user", "What next?")], job)


def chatting(*texts):
    return {"model": "m", "messages": [{"role": s.role, "content": s.text} for s in talk(*texts)]}


def proxy(store):
    """A named session, and one that the proxy must recognise, in which the model recalls."""
    with proxied(store, Recipe(budget=1000), recall=True) as rig:
        recall = Say("", [("memory_recall", {"handle": "#2"})])
        rig.provider.script(Say("Hi."), Say("1"), recall, Say("2"))
        rig.post(PATH, chatting("Hello"), "named").raise_for_status()
        rig.post(PATH, chatting("One")).raise_for_status()
        rig.post(PATH, chatting("One", "1", "Two")).raise_for_status()


def import_log(path):
    """A recording that names the model of each reply."""
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 5, "output_tokens": 2}
    calls = [{"model": "m", "usage": usage}]
    log = path.with_name("log.json")
    log.write_text(json.dumps({"id": "imported", **chatting("Hello", "Hi."), "calls": calls}))
    import_runs(path, iter_runs([str(log)]))


SCENES = (remember, notice, code, follow_habits, proxy)
