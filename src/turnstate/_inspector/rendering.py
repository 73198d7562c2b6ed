"""Templates. Every value is escaped, and none is ever marked safe but our own stylesheet."""

import json
import re
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from .._analysis.wording import words
from .._assembly.report import in_words

# Control codes, marks that reorder text, and lone surrogates.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_OUR_TAG = re.compile(r'^<[a-z-]+ about="[^"\n]*">\n')


def link(page: str, /, **query: object) -> str:
    """Relative, so that any prefix works; and a name is in the query, where slashes are safe."""
    given = urlencode({key: value for key, value in query.items() if value not in (None, "")})
    return f"./{page}?{given}" if given else f"./{page}"


def _when(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S}"


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals["link"] = link
_templates.filters.update(
    n=lambda number: f"{number:,.0f}",
    percent=lambda share: f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}",
    pretty=lambda value: json.dumps(value, indent=2, ensure_ascii=False),
    when=_when,
    words=words,
    start=lambda text: " ".join(_OUR_TAG.sub("", text[:400]).split())[:200],
    in_words=in_words,
)


def render(template: str, **values: Any) -> bytes:
    page = _templates.get_template(f"{template}.html").render(values)
    return _UNSEEN.sub(lambda found: f"\\u{ord(found[0]):04x}", page).encode()


def static(name: str) -> bytes:
    return (files(__package__) / "static" / name).read_bytes()
