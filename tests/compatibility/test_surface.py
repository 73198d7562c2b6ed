"""A program written against a release keeps working, so nothing may leave surface.txt."""

from pathlib import Path

from compatibility.surface import surface

PINNED = set(Path(__file__).with_name("surface.txt").read_text().splitlines())


def test_nothing_public_has_gone_or_changed():
    assert sorted(PINNED - set(surface())) == []


def test_nothing_has_become_public_by_accident():
    assert sorted(set(surface()) - PINNED) == []
