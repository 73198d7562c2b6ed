"""A support bot with a chat page.

    python -m examples.support_bot
    python -m examples.support_bot --base-url http://127.0.0.1:8080/v1 --model NAME

With no endpoint the model is a script. An endpoint needs the openai package, and OPENAI_API_KEY if
it asks for a key. The vault needs the extra 'vault'. The store is temporary unless you give
--store, with its key in TURNSTATE_VAULT_KEY; then run `turnstate expire STORE` regularly.
"""

import argparse
import os
import secrets
import shlex
import sys
import tempfile

import turnstate

from .bot import Bot, Model
from .scripted import scripted
from .web import server


def endpoint(base_url: str) -> Model:
    from openai import OpenAI

    client = OpenAI(base_url=base_url, api_key=os.environ.get("OPENAI_API_KEY") or "unused")
    return lambda request: client.chat.completions.create(**request.body)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--base-url", help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", help="the model's name there")
    parser.add_argument("--store", help="a SQLite file")
    parser.add_argument("--port", type=int, default=8000, help="0 picks one (default: 8000)")
    args = parser.parse_args()
    if bool(args.base_url) != bool(args.model):
        parser.error("--base-url and --model go together")
    key = os.environ.get("TURNSTATE_VAULT_KEY") if args.store else secrets.token_hex()
    if not key:
        parser.error("--store needs a secret of 16 characters or more in TURNSTATE_VAULT_KEY")
    call = endpoint(args.base_url) if args.base_url else scripted
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            turnstate.open(path := args.store or f"{folder}/support.db", vault_key=key) as store,
            server(Bot(store, call, args.model or "scripted"), args.port) as web,
        ):
            print(f"Open http://127.0.0.1:{web.server_port}/ (Ctrl-C stops it)")
            print("To see what is stored and what the model is sent, run in another terminal:")
            command = shlex.join([sys.executable, "-m", "turnstate"])
            print(f"  {command} sessions {shlex.quote(path)}")
            print(f"  {command} ui {shlex.quote(path)}", flush=True)
            web.serve_forever()
    except KeyboardInterrupt:
        print()
    except (turnstate.TurnstateError, OSError, OverflowError) as error:
        sys.exit(f"support_bot: {error}")


if __name__ == "__main__":
    main()
