"""The kinds of file that can be read. The first reader that recognises a file reads it."""

from . import messages

READERS = (
    # The providers' own formats come last, because other programs' files resemble them.
    messages.READER,
)
