"""A program written against a release keeps working, so nothing may leave surface.txt."""

from pathlib import Path

from compatibility.reference import reference, undescribed
from compatibility.surface import returned, surface
from support.shared import PROJECT

PINNED = set(Path(__file__).with_name("surface.txt").read_text().splitlines())


def test_nothing_public_has_gone_or_changed():
    assert sorted(PINNED - set(surface())) == []


def test_nothing_has_become_public_by_accident():
    assert sorted(set(surface()) - PINNED) == []


def test_every_class_that_a_call_returns_can_be_imported():
    assert list(returned()) == []


def test_every_public_name_and_field_is_described():
    assert undescribed() == []


def test_the_api_reference_is_current():
    assert (PROJECT / "docs/api.md").read_text("utf-8") == reference()


def test_the_manual_has_every_command_and_flag():
    manual = "".join(page.read_text("utf-8") for page in (PROJECT / "docs").glob("*.md"))
    words = {word for line in PINNED if line[0] == "$" for word in line.split()[2:4]}
    commands = {line.split()[2] for line in PINNED if line[0] == "$"}
    wanted = commands | {word for word in words if word.startswith("--")}
    assert sorted(word for word in wanted if word not in manual) == []
