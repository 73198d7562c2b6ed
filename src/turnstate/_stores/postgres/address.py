"""Reading a Postgres URL, and naming a store without its password."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from ..._base.errors import InvalidInput

_SCHEMA = re.compile(r"(?<=[?&])schema=([^&@]*)(?:&|$)")
_UNREADABLE = (
    "the Postgres URL cannot be read; its form is postgresql://user:password@host:port/database, "
    "with any @, / or % in a name or password percent-encoded"
)


def parse(url: str) -> tuple[dict[str, Any], str | None]:
    """libpq's settings, and the URL's `schema=`, which is ours."""
    schema = None
    if found := _SCHEMA.search(url):
        schema, url = unquote(found[1]), (url[: found.start()] + url[found.end() :]).rstrip("?&")
    settings: dict[str, str] | None
    try:
        settings = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):
        settings = None  # Not chained: libpq's message quotes the URL.
    # A password with a bare @ or / spills into these parts, which messages show.
    if (
        settings is None
        or "@" in settings.get("host", "") + settings.get("dbname", "")
        or not re.fullmatch(r"[\d,]*", settings.get("port", ""))
    ):
        raise InvalidInput(_UNREADABLE)
    return settings, schema


def schema_of(given: object, in_url: str | None) -> str:
    if given is not None and in_url is not None and given != in_url:
        raise InvalidInput(f"the URL names the schema {in_url!r}, and schema= names {given!r}")
    schema = next(name for name in (given, in_url, "turnstate") if name is not None)
    # Postgres would silently cut a longer name short.
    if not isinstance(schema, str) or not re.fullmatch(r"[A-Za-z0-9_-]{1,63}", schema):
        raise InvalidInput(f"a schema's name is 1 to 63 letters, digits, _ or -: {schema!r:.80}")
    return schema


def describe(settings: Mapping[str, Any], schema: str | None) -> str:
    user = f"{settings['user']}@" if settings.get("user") else ""
    port = f":{settings['port']}" if settings.get("port") else ""
    place = f"{user}{settings.get('host', '')}{port}/{settings.get('dbname', '')}"
    return f"postgresql://{place}" + (f"?schema={schema}" if schema else "")
