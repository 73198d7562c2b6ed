"""Faults, limits and safety, against an upstream that each test scripts."""

import asyncio
import gzip
import json
import logging
import threading

import httpx2
import pytest
import zstandard
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Mount

import turnstate
from support.provider import Say
from support.proxied import KEY, proxied, serving, until
from turnstate._proxy.events import ArrayReader
from turnstate.proxy import app

PATH = "/v1/chat/completions"
BODY = {"model": "gpt-5.6", "messages": [{"role": "user", "content": "Hello."}]}
FIRST = b'data: {"choices":[{"index":0,"delta":{"role":"assistant","content":"Hi"}}]}\n\n'
LAST = b'data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n'


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    async def upstream(scope, receive, send):
        await Request(scope, receive).body()
        await rig.answer(scope)(scope, receive, send)

    path = tmp_path_factory.mktemp("transport") / "log.db"
    with (
        serving(upstream, lifespan="off") as url,
        proxied(path, upstream=url, max_body=10_000) as rig,
    ):
        rig.upstream = url
        yield rig


def streams(rig, chunks):
    rig.answer = lambda scope: StreamingResponse(chunks(), media_type="text/event-stream")


@pytest.mark.parametrize(("sent", "interrupted"), [(FIRST, True), (FIRST + LAST, False)])
def test_a_hang_up_cancels_the_call_and_a_whole_reply_is_logged_first(rig, sent, interrupted):
    cancelled, name = threading.Event(), f"hang-{interrupted}"

    async def chunks():
        try:
            yield sent
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    streams(rig, chunks)
    with rig.http.stream("POST", PATH, json=BODY, headers={"x-turnstate-session": name}) as got:
        pieces = got.iter_raw()
        assert next(pieces) == sent
        assert (rig.store.session(name).events()[-1].text == "Hi") is not interrupted
        pieces.close()
    assert cancelled.wait(20)
    until(lambda: rig.store.session(name).events()[-1].text == "Hi")
    assert rig.store.session(name).events()[-1].data.get("interrupted", False) is interrupted


def test_fifty_streams_are_open_at_once(rig):
    everyone = asyncio.Barrier(50)

    async def chunks():
        yield FIRST
        await everyone.wait()
        yield LAST

    async def ask():
        async with httpx2.AsyncClient(base_url=rig.url, trust_env=False, timeout=30) as http:
            names = [{"x-turnstate-session": f"many-{n}"} for n in range(50)]
            return await asyncio.gather(*(http.post(PATH, json=BODY, headers=h) for h in names))

    streams(rig, chunks)
    assert [got.content for got in asyncio.run(ask())] == [FIRST + LAST] * 50
    assert {rig.store.session(f"many-{n}").events()[-1].text for n in range(50)} == {"Hi"}


@pytest.mark.parametrize("status", [307, 429])
@pytest.mark.parametrize("text", [f"bad {KEY}", json.dumps({"error": {"message": f"bad {KEY}"}})])
def test_errors_pass_through_and_keys_are_not_kept(rig, status, text, caplog, monkeypatch):
    # Any server that an earlier test started has set up these loggers in its own way.
    for name in (None, "uvicorn.access"):
        caplog.set_level(logging.INFO, name)
    for name in ("uvicorn", "uvicorn.access"):
        monkeypatch.setattr(logging.getLogger(name), "propagate", True)
    headers = {"retry-after": "7", "location": "/elsewhere"}
    rig.answer = lambda scope: Response(text, status, headers)
    got = rig.post(f"{PATH}?key={KEY}", BODY, "errors")
    assert (got.status_code, got.text, got.headers["retry-after"]) == (status, text, "7")
    logged = str(rig.store.session("errors").events()[-1].data)
    assert "bad [key]" in logged
    ours = [r.getMessage() for r in caplog.records if r.thread != threading.get_ident()]
    assert KEY not in logged
    assert str(set(ours)).count(KEY) == 1  # The upstream's own access log.
    assert "key=hidden" in str(ours)


@pytest.mark.parametrize(("name", "pack"), [("gzip", gzip.compress), ("zstd", zstandard.compress)])
def test_compressed_bodies_are_read_within_the_limit(tmp_path, name, pack):
    with proxied(tmp_path / "log.db", max_body=10_000) as rig:
        rig.provider.script(Say("Hi"))
        bodies = [pack(json.dumps(BODY).encode()), pack(b" " * 10_001), b" " * 10_001]
        headers = {"content-encoding": name}
        got = [rig.http.post(PATH, content=body, headers=headers).status_code for body in bodies]
        assert got == [200, 413, 413]
        assert "content-encoding" not in rig.provider.calls[0][1]


def test_other_hosts_origins_and_websockets_are_refused(rig):
    upgrade = {"upgrade": "websocket", "connection": "upgrade", "sec-websocket-version": "13"}
    upgrade["sec-websocket-key"] = "A" * 22 + "=="
    tried = [{"host": "other.test"}, {"origin": "https://other.test"}, upgrade]
    assert [rig.http.get("/v1/responses", headers=h).status_code for h in tried] == [400, 403, 426]


def test_a_mounted_proxy_takes_a_token_and_passes_other_paths(rig):
    rig.answer = lambda scope: Response(scope["raw_path"] + b"?" + scope["query_string"])
    mount = Mount("/llm", app(rig.store, upstream=f"{rig.upstream}/base", token="open-sesame"))
    with serving(Starlette(routes=[mount])) as url:
        url += "/llm/v1/a%2Fb?key=1"
        assert rig.http.get(url).status_code == 401
        got = rig.http.get(url, headers={"x-turnstate-token": "open-sesame"})
        assert got.text == "/base/v1/a%2Fb?key=1"


@pytest.mark.parametrize(("mask", "status"), [(None, 502), (turnstate.Mask(), 400)])
def test_an_unreadable_call_is_sent_on_unless_masked(tmp_path, mask, status):
    with proxied(tmp_path / "log.db", turnstate.Recipe(mask=mask)) as rig:
        got = rig.http.post("/v1/messages", content=b"{")  # This upstream hangs up on bad JSON.
    assert (got.status_code, got.json()["type"]) == (status, "error")


def test_an_array_stream_may_be_cut_anywhere():
    events = [{"text": 'a "}" \\'}, {"inner": {"text": "{"}}]
    reader, data = ArrayReader(), json.dumps(events).encode()
    assert [event for byte in data for event in reader.feed(bytes([byte]))] == events


def test_work_goes_on_when_the_store_fails(rig, tmp_path, caplog):
    with proxied(tmp_path / "log.db", upstream=rig.upstream) as own:

        async def chunks():
            own.store.close()
            yield FIRST + LAST

        streams(rig, chunks)
        assert own.post(PATH, BODY, "s").content == FIRST + LAST
        assert "not logged" in caplog.text
        again = own.post(PATH, BODY, "s")
        assert again.content == FIRST + LAST
        assert "x-turnstate-bypassed" in again.headers
