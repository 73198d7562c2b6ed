"""A response is `{"line"}`. A stream is any number of `{"word"}`, and then `{"stop": True}`."""

import json

from turnstate._formats.replies.reading import Reading


def is_response(response):
    return "line" in response


def is_chunk(chunk):
    return "word" in chunk or "stop" in chunk


def decode(response):
    return Reading([response["line"]], finish="stop")


def gather(chunks):
    says = " ".join(chunk["word"] for chunk in chunks if "word" in chunk)
    ended = any("stop" in chunk for chunk in chunks)
    return Reading([{"from": "assistant", "says": says}], interrupted=not ended)


def compose(text, calls):
    asks = [{"ref": id, "tool": name, "with": json.dumps(given)} for id, name, given in calls]
    return {"line": {"from": "assistant", "says": text, "asks": asks}}
