"""Withholds a reply that states the answer, however it is spelled.

It reads numbers, not meaning: a riddle, a sum left undone or a word of another language passes.
"""

import html
import re
from collections.abc import Callable, Iterator
from fractions import Fraction

import turnstate

from .numerals import Number, numbers, plain, tokens

_MARKUP = re.compile(r"</?[a-z][^<>]{0,200}>|\\[a-z]+|[*_`~{}\\|]")
_ANNOUNCING = {"=", "answer", "result", "solution", "equals", "total"}
_ANNOUNCEMENT = re.compile(r"\bthe (\w+ )?(answer|result|final number) is\W{1,5}\d")
_FILLER = {"the", "a", "an", "of", "and", "is", "are", "to", "in", "for", "so"}


def keeps_secret(question: str, answer: Fraction) -> Callable[[turnstate.Reply], str | None]:
    def guard(reply: turnstate.Reply) -> str | None:
        if states_answer(reply.text, question, answer):
            return "it states the answer"
        # A small model that is asked for the answer often announces a wrong one.
        return "it announces an answer" if _ANNOUNCEMENT.search(plain(reply.text)) else None

    return guard


def is_fit_to_show(reply: turnstate.Reply) -> str | None:
    if re.search(r"<[\w-]+ about=", reply.text):
        return "it echoes the prompt"
    return None if reply.text.strip() else "it is empty"


def states_answer(text: str, question: str, answer: Fraction) -> bool:
    """Where the question itself holds that number, repeating the question's use of it is fine."""
    given = tokens(question)
    own = [number for number in numbers(given) if number.value == answer]
    uses = {use for number in own for use in _uses(given, number)}
    announcing = _ANNOUNCING.difference(*(_before(given, number) for number in own))
    for words in map(tokens, _readings(text)):
        for number in numbers(words):
            if _is_answer(words, number, abs(answer)):
                before = _before(words, number)
                is_quoted = uses & _uses(words, number) or before[-1:] == ["step"]
                if not is_quoted or announcing.intersection(before):
                    return True
    return False


def _before(words: list[str], number: Number) -> list[str]:
    return words[max(number.start - 4, 0) : number.start]


def _is_answer(words: list[str], number: Number, answer: Fraction) -> bool:
    value = number.value
    values = [value, value / 100] if words[number.end :][:1] in (["%"], ["percent"]) else [value]
    # 0.83 gives 5/6 away.
    near = Fraction(1, 199) if answer.denominator > 1 else 0
    return any(abs(value - answer) <= near for value in values)


def _uses(words: list[str], number: Number) -> set[tuple[str, ...]]:
    """The runs of tokens beside a number that are telling: three long, or with a real word."""
    before, after = _before(words, number), words[number.end : number.end + 3]
    runs = [("before", before[-n:]) for n in (2, 3)] + [("after", after[:n]) for n in (1, 2, 3)]
    return {
        (side, *run)
        for side, run in runs
        if len(run) == 3 or any(word.isalpha() and word not in _FILLER for word in run)
    }


def _readings(text: str) -> Iterator[str]:
    """Markup and separators are ambiguous, so each way of reading them is checked."""
    text = plain(html.unescape(text))
    text = re.sub(r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}", r" \1/\2 ", text)
    if re.search(r"^\s*1[.)] .*^\s*2[.)] ", text[:10_000], re.MULTILINE | re.DOTALL):
        text = re.sub(r"(?m)^ *\d[.)] (?=\S)", "", text)  # The labels of a numbered list.
    yield _MARKUP.sub(" ", text)
    yield (text := _MARKUP.sub("", text))
    grouped = re.sub(r"(?<=\d)[ ,.'\u2019](?=\d{3}(?!\d))|(?<=\d),(?=\d\d,\d)", "", text)
    yield re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", grouped)
    yield re.sub(r"\b\d(?:[ -]\d\b)+", lambda spelt: re.sub(r"\D", "", spelt[0]), text)
