"""API keys, tokens and private keys: known shapes, and random strings that are named as secrets."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits

from .text import Found, lead

SHORTEST_KEY = 20
# Translating bytes finds long words many times faster than a pattern for the prefixes does.
_MARKS = bytes(ord("x" if chr(n) in ascii_letters + digits + "_-+/.:" else " ") for n in range(256))
_LONG_WORD = re.compile(b"x" * SHORTEST_KEY + b"x*")
_SHAPE = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?P<loose>
            (?:sk|xai|pplx|glpat|xox[abeprs]|xapp|GOCSPX|pypi)-[\w-]{20,}
            | ya29\.[\w-]{20,}
            | github_pat_\w{20,}
        )
        | [sr]k_(?:live|test)_[A-Za-z0-9]{16,}
        | (?:gh[opsru]|hf|npm|gsk|r8|whsec|shpat|dop_v1)_[A-Za-z0-9]{30,}
        | (?:AKIA|ASIA)[A-Z0-9]{16}\b
        | AIza[\w-]{35,}
        | SG\.[\w-]{22}\.[\w-]{43,}
        | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{3,}+(?:\.[\w-]++){1,3}
    )""",
    re.ASCII | re.VERBOSE,
)
_VALUE = re.compile(r"[\w+/-]{20,}+(?:\.[\w+/-]++)*+={0,2}", re.ASCII)
_NAMED = re.compile(
    r"\b(?:(?:api|access|secret|auth|private)[ -]?(?:key|token)|(?:refresh|bot) token|secret)"
    r"(?: is|[\\\"']* ?[:=])?[ \\\"'`]*\Z|\bbearer \Z|\bauthorization: (?:basic|token) \Z"
)
_RANDOM = re.compile(r"[0-9][A-Za-z]{1,12}[0-9]|[a-z][A-Z]{2}[a-z]{1,2}[A-Z0-9]|[A-Za-z0-9]{32}")
_DIGIT = re.compile(r"[0-9]")
_BLOCK = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?:[^-]++|-(?!----))*+)"
    r"(-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?"
)
_BASE64_LINES = re.compile(r"[A-Za-z0-9+/]{40,}+=*+(?:\s*\n\s*+[A-Za-z0-9+/=]{16,}+)*+")


def keys(text: str) -> Iterator[Found]:
    for word in _LONG_WORD.finditer(text.encode("ascii", "replace").translate(_MARKS)):
        start, end = word.span()
        has_digit = _DIGIT.search(text, start, end)
        if not has_digit and text[start:end].islower():
            continue  # Most long words are paths and names from code.
        for key in _SHAPE.finditer(text, start, end):
            # These prefixes also start ordinary names, such as "sk-learn-compatible-estimator".
            if not key["loose"] or _RANDOM.search(key[0]):
                yield Found(*key.span(), "api_key", key[0])
        if has_digit:
            for key in _VALUE.finditer(text, start, end + 2):
                if _RANDOM.search(key[0]) and _NAMED.search(lead(text, key.start())):
                    yield Found(*key.span(), "api_key", key[0])
    for block in _BLOCK.finditer(text):
        if lines := _BASE64_LINES.search(text, *block.span(1)):
            end = block.end() if block[2] else lines.end()  # A paste may be cut short.
            yield Found(block.start(), end, "api_key", "".join(text[block.start() : end].split()))
