"""A maths tutor for the terminal, against any OpenAI-compatible endpoint.

    python -m examples.tutor --base-url http://127.0.0.1:8080/v1 --model NAME --student NAME

Type an answer or ask for help. /record shows what the tutor believes, and /quit stops.
It needs the openai package, and reads a key from OPENAI_API_KEY if the endpoint wants one.
"""

import argparse
import os
import sys
from datetime import date

from openai import OpenAI, OpenAIError

import turnstate

from .lesson import RECIPE, Lesson


def show(text: str) -> None:
    """A model's words must not be able to drive the terminal."""
    print("".join(c for c in text if c.isprintable() or c == "\n"), flush=True)


def converse(lesson: Lesson) -> None:
    if lesson.record.get().problem:
        show("Welcome back.")
    show(lesson.pose())
    while (text := input("> ").strip()) != "/quit":
        if text == "/record":
            show(lesson.record.get().model_dump_json(indent=2))
        elif text:
            show(lesson.answer(text))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--student", required=True, help="whose record to use")
    parser.add_argument("--store", default="tutor.db", help="a SQLite file (default: tutor.db)")
    args = parser.parse_args()
    client = OpenAI(base_url=args.base_url, api_key=os.environ.get("OPENAI_API_KEY") or "unused")

    def call(request: turnstate.Request) -> object:
        return client.chat.completions.create(**request.body)

    try:
        with turnstate.open(args.store) as store:
            chat = store.session(f"{args.student}-{date.today()}", RECIPE, subject=args.student)
            converse(Lesson(chat, call, model=args.model))
    except (EOFError, KeyboardInterrupt):
        print()
    except OpenAIError as error:
        sys.exit(f"{args.base_url} gave no reply: {error!r}. Your progress is saved.")
    except turnstate.TurnstateError as error:
        sys.exit(f"tutor: {error}")


if __name__ == "__main__":
    main()
