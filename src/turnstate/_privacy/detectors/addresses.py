"""Email and IP addresses."""

import re
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address

from .sentences import Reader
from .text import Found

# Alphabets that put spaces between words. Chinese beside an address is not part of it.
_LETTER = r"A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u024f\u0370-\u052f"
_LOCAL_BACKWARDS = re.compile(rf"(?:[{_LETTER}0-9_%+'-]|\.(?!\.))+")
_DOMAIN = re.compile(
    rf"@((?:[{_LETTER}0-9][{_LETTER}0-9-]{{0,62}}+\.){{1,8}}"
    rf"(xn--[a-z0-9]{{2,20}}|[{_LETTER}]{{2,24}}+))(?![0-9_])"
)
_FILE_ENDING = re.compile(r"png|jpe?g|gif|svg|webp|js|jsx|tsx?|css|json|ya?ml|txt|html|service")
_CODE_OBJECT = re.compile(r"(?:self|np|torch)\.(?!(?:com|org|net|edu|gov|[a-z]{2})\b)")
_LOGIN = re.compile(r"(?:://[^\s/@?,\"']*|\b(?:ssh|scp|sftp) (?:-\w+ )*)\Z")
_REMOTE_PATH = re.compile(r":[~/]|:[\w.-]{1,64}/|\(\)")

_DOTS = re.compile(r"\.[0-9]{1,3}\.[0-9]{1,3}\.[0-9]{1,3}(?![0-9A-Za-z_]|\.[0-9])")
_FIRST_OCTET = re.compile(r"(?<![0-9A-Za-z_])(?<![0-9A-Za-z]\.)[0-9]{1,3}\Z")
_VERSION = re.compile(
    r"(?:\b(?:v|ver|versions?|release|build|firmware|section|clause|chapter|rfc|oid)\b"
    r"(?:\W{1,3}(?:is|was|to))?\W{0,6}|\w[=~]=|[<>]= ?|(?:chrome|firefox|safari|edg)/|§ ?)\Z"
)
_COLONS = re.compile(r":(?<=[0-9A-Fa-f]{4}:)[0-9A-Fa-f]{0,4}:[0-9A-Fa-f:]*+(?:\.[0-9]{1,3}){0,3}")


def emails(text: str) -> Iterator[Found]:
    for domain in _DOMAIN.finditer(text):
        at, end = domain.span()
        backwards = _LOCAL_BACKWARDS.match(text[max(at - 128, 0) : at][::-1])
        # What is stripped here is a quote, or the margin of a diff before a decorator.
        local = backwards[0][::-1].lstrip(".'+-%") if backwards else ""
        start = at - len(local)
        if not (
            local.strip("_") in ("", "git")
            or _FILE_ENDING.fullmatch(domain[2])
            or _CODE_OBJECT.match(domain[1])
            or _REMOTE_PATH.match(text, end)
            or _LOGIN.search(text, max(start - 64, 0), start)
        ):
            yield Found(start, end, "email", text[start:end].lower())


def ips(text: str, read: Reader) -> Iterator[Found]:
    """Addresses that can be somebody's: not loopback, multicast, reserved or a netmask."""
    yield from _version_4(text, read)
    yield from _version_6(text)


def _version_4(text: str, read: Reader) -> Iterator[Found]:
    for rest in _DOTS.finditer(text):
        if first := _FIRST_OCTET.search(text, max(rest.start() - 3, 0), rest.start()):
            start, end = first.start(), rest.end()
            octets = [int(octet) for octet in text[start:end].split(".")]
            usable = max(octets) < 256 and 0 < octets[0] < 224 and octets[0] != 127
            # x.y.0.0 is a network or a version, and no host.
            if usable and any(octets[2:]) and not _VERSION.search(read(text, start, end, "ip")):
                yield Found(start, end, "ip", str(IPv4Address(bytes(octets))))


def _version_6(text: str) -> Iterator[Found]:
    for rest in _COLONS.finditer(text):
        start = rest.start() - 4
        typed = text[start : rest.end()].rstrip(":")
        end = start + len(typed)
        edges = text[max(start - 1, 0) : start] + text[end : end + 1]
        if len(typed) > 45 or any(edge.isascii() and edge.isalnum() for edge in edges):
            continue
        try:
            address = IPv6Address(typed)
        except ValueError:
            continue
        # `rows[2000::2]` is a slice, so a public address needs a third group.
        public = typed[0] in "23" and len(typed.replace(":", " ").split()) > 2
        if public or address.is_link_local or typed[:2].lower() in ("fc", "fd"):
            yield Found(start, end, "ip", str(address))
