"""The model server that a benchmark talks to."""

import argparse
from dataclasses import dataclass

from openai import OpenAI


@dataclass(frozen=True)
class Endpoint:
    client: OpenAI
    model: str

    @classmethod
    def at(cls, base_url: str) -> "Endpoint":
        """With the first model that it lists: a local server has only one."""
        client = OpenAI(base_url=base_url, api_key="unused", max_retries=0)
        return cls(client, client.models.list().data[0].id)


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--base-url", required=True, help="an OpenAI-compatible local server")
    arguments.add_argument("--seed", type=int, default=0)
    return arguments
