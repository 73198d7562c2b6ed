"""The chat page and its endpoints, on loopback. A cookie stands for the shop's own sign-in."""

import json
import re
import secrets
import threading
from contextlib import suppress
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import turnstate

from .bot import Bot

PAGE = Path(__file__).with_name("page.html")
MOST_BYTES = 16_000


def server(bot: Bot, port: int) -> ThreadingHTTPServer:
    # A message that is sent again while it is being answered waits for that answer.
    locks = [threading.Lock() for _ in range(64)]

    class Handler(BaseHTTPRequestHandler):
        timeout = 30

        @cached_property
        def visitor(self) -> str:
            known = re.search(r"\bvisitor=([0-9a-f]{32})\b", self.headers.get("Cookie", ""))
            return known[1] if known else secrets.token_hex(16)

        def do_GET(self) -> None:
            if self.path == "/":
                self.send(200, PAGE.read_bytes(), "text/html")
            elif self.path == "/chat":
                self.send_json(200, messages=bot.history(self.visitor))
            else:
                self.send_json(404, text="There is no such page.")

        def do_POST(self) -> None:
            match self.path, self.body():
                case "/new", {}:
                    bot.start(self.visitor)
                    self.send_json(200)
                case "/chat", {"text": str(text)} as body if text.strip():
                    self.answer(text, body.get("key"))
                case _:
                    usage = f'POST {{"text": "..."}} to /chat, in {MOST_BYTES:,} bytes.'
                    self.send_json(400, text=usage)

        def answer(self, text: str, key: str | None) -> None:
            try:
                with locks[hash(self.visitor) % len(locks)]:
                    reply = bot.answer(self.visitor, text, key)
            except turnstate.OverBudget:
                self.send_json(413, text="That message is too long.")
            except (turnstate.InvalidInput, turnstate.Conflict) as error:
                self.send_json(400, text=str(error))
            except Exception as error:
                self.log_error("no reply: %s", type(error).__name__)  # Its text is not masked.
                self.send_json(502, text="The assistant is not available. Please send it again.")
            else:
                self.send_json(200, text=reply)
                bot.tidy(self.visitor)

        def body(self) -> Any:
            try:
                length = int(self.headers.get("Content-Length", ""))
                body = json.loads(self.rfile.read(length)) if 0 < length <= MOST_BYTES else None
            except (ValueError, RecursionError):
                return None
            # Another site's form cannot send this type.
            return body if self.headers.get_content_type() == "application/json" else None

        def send_json(self, status: int, **fields: object) -> None:
            self.send(status, json.dumps(fields).encode(), "application/json")

        def send(self, status: int, body: bytes, kind: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("Cache-Control", "no-store")  # It may hold the real values.
            self.send_header("Set-Cookie", f"visitor={self.visitor}; HttpOnly; SameSite=Lax")
            with suppress(ConnectionError):  # The page was reloaded, and will ask again.
                self.end_headers()
                self.wfile.write(body)

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)
