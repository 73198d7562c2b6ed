import asyncio
import threading

import openai
import pytest
from pydantic import BaseModel

import turnstate
from support.keeper import Keeper
from support.provider import Provider, Say
from support.talk import completion, contents
from turnstate._session.aio import parts
from turnstate._session.work.entries import Work
from turnstate._session.work.plans import Plan
from turnstate._session.work.threads import Thread


@pytest.fixture
def run(new_database):
    def run(test, recipe=None):
        async def main():
            async with await turnstate.aopen(new_database()) as store:
                await test(await store.session("s", recipe, subject="p"))
                assert await store.verify() == []

        asyncio.run(main())

    return run


@pytest.mark.parametrize(
    ("sync", "twin"),
    [
        (turnstate.Store, turnstate.AsyncStore),
        (turnstate.Chat, turnstate.AsyncChat),
        (Work, parts.AsyncWork),
        (Plan, parts.AsyncPlan),
        (Thread, parts.AsyncThread),
        (turnstate.TypedState, parts.AsyncTypedState),
    ],
)
def test_every_call_has_its_twin(sync, twin):
    assert [name for name in vars(sync) if name[0] != "_" and not hasattr(twin, name)] == []


def test_the_loop_with_the_real_async_client(run):
    async def test(chat):
        with Provider() as provider:
            provider.script(Say(calls=[("track", {"order": 7})]), Say("It is due on Friday."))
            async with openai.AsyncOpenAI(base_url=f"{provider.url}/v1", api_key="x") as client:
                create = client.chat.completions.create
                await chat.user("Where is it?")
                reply = await chat.respond(lambda r: create(**r.body), "openai-chat", model="m")
                await chat.tool_result(reply.calls[0].id, "Friday")
                request = await chat.request("openai-chat", model="m", params={"stream": True})
                stream = chat.stream(request, await create(**request.body))
                assert len([chunk async for chunk in stream]) > 3
        assert (stream.reply.text, stream.reply.interrupted) == ("It is due on Friday.", False)
        assert provider.bodies[-1] == (await chat.replay(request.id)).body

    run(test)


def test_memory_state_and_work(run):
    class Case(BaseModel):
        count: int = 0

    async def keeper(request):
        return Keeper()(request)

    async def test(chat):
        case = await chat.state(Case)
        await case.set({"count": 2}, if_seq=await case.seq)
        await chat.work.task("Move house")
        await (await chat.thread("t")).conclude("Nothing there")
        await chat.user("I live in Durban.")
        await chat.maintain(keeper)
        await (await chat.facts()).correct("city", "Paris")
        text = "\n".join(contents(await chat.preview("openai-chat", model="m")))
        assert all(part in text for part in ("count: 2", "Move house", "Nothing there", "Paris"))

    run(test, turnstate.Recipe(facts=True))


def test_a_slow_write_leaves_the_loop_free_and_cancelling_it_leaves_it_whole(run):
    entered, release = threading.Event(), threading.Event()

    def screen(text):
        entered.set()
        assert release.wait(20)

    async def test(chat):
        task = asyncio.create_task(chat.add([{"role": "user", "content": t} for t in "ab"]))
        await asyncio.to_thread(entered.wait, 20)
        task.cancel()
        await asyncio.sleep(0)
        release.set()
        with pytest.raises(asyncio.CancelledError):
            await task
        await chat.user("c")
        assert [event.text for event in await chat.timeline()] == ["a", "b", "c"]

    run(test, turnstate.Recipe(screen=screen))


def test_a_cancelled_stream_is_logged_as_interrupted(run):
    async def test(chat):
        arrived = asyncio.Event()

        async def chunks():
            yield {"choices": [{"delta": {"content": "Hel"}}]}
            arrived.set()
            await asyncio.Event().wait()

        async def read(stream):
            return [chunk async for chunk in stream]

        await chat.user("Hi")
        request = await chat.request("openai-chat", model="m")
        stream = chat.stream(request, chunks())
        task = asyncio.create_task(read(stream))
        await arrived.wait()
        task.cancel()
        await asyncio.wait([task])
        assert (stream.reply.text, stream.reply.interrupted) == ("Hel", True)
        await chat.record(request, completion("Hello"))

    run(test)


def test_many_tasks_share_one_order(run):
    async def test(chat):
        events = await asyncio.gather(*(chat.user(f"m{n}") for n in range(30)))
        assert sorted(events, key=lambda event: event.seq) == await chat.timeline()

    run(test)
