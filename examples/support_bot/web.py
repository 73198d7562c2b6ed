"""The chat page and its one endpoint, on loopback. A cookie stands for the shop's own sign-in."""

import json
import re
import secrets
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import turnstate

from .bot import Bot

PAGE = Path(__file__).with_name("page.html")
MOST_BYTES = 16_000


def server(bot: Bot, port: int) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        timeout = 30

        def do_GET(self) -> None:
            if self.path == "/":
                self.send(200, PAGE.read_bytes(), "text/html")
            else:
                self.send_text(404, "There is no such page.")

        def do_POST(self) -> None:
            text = self.message()
            if text is None:
                self.send_text(400, f'POST {{"text": "..."}} to /chat, in {MOST_BYTES:,} bytes.')
                return
            known = re.search(r"\bvisitor=([0-9a-f]{32})\b", self.headers.get("Cookie", ""))
            visitor = known[1] if known else secrets.token_hex(16)
            try:
                reply = bot.answer(visitor, text)
            except turnstate.OverBudget:
                self.send_text(413, "That message is too long.", visitor)
            except Exception as error:
                self.log_error("no reply: %s", type(error).__name__)  # Its text is not masked.
                self.send_text(502, "The assistant is not available.", visitor)
            else:
                self.send_text(200, reply, visitor)
                bot.tidy(visitor)

        def message(self) -> str | None:
            try:
                length = int(self.headers.get("Content-Length", ""))
                if not 0 < length <= MOST_BYTES:
                    return None
                text = json.loads(self.rfile.read(length))["text"]
            except (ValueError, KeyError, TypeError, RecursionError):
                return None
            # Another site's form cannot send this type.
            ours = self.path == "/chat" and self.headers.get_content_type() == "application/json"
            return text if ours and isinstance(text, str) and text.strip() else None

        def send_text(self, status: int, text: str, visitor: str = "") -> None:
            self.send(status, json.dumps({"text": text}).encode(), "application/json", visitor)

        def send(self, status: int, body: bytes, kind: str, visitor: str = "") -> None:
            self.send_response(status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Content-Type-Options", "nosniff")
            if visitor:
                self.send_header("Set-Cookie", f"visitor={visitor}; HttpOnly; SameSite=Strict")
            self.end_headers()
            self.wfile.write(body)

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)
