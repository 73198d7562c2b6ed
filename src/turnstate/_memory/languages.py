"""Which languages a text may be in, judged by its commonest words and by its script."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import chain

ENGLISH = "english"
# The names are Snowball's. A word that English also uses would count against English texts.
_COMMON = {
    ENGLISH: "the and you your is are was were that this it of to with for have has what when "
    "where who how which did does my we they she he not i",
    "german": "der das und ich ist nicht ein eine einen mit mein meine meinen wir sie sind haben "
    "habe auf für von zu im wie wo du es auch zwei sehr dem heißt heißen was",
    "spanish": "el la los las que de y en un una es por para con mi mis tengo del muy está están "
    "se dos pero cómo dónde qué yo tiene",
    "french": "le la les des de et je un une est que pas pour avec mes mon ma nous vous il elle "
    "du dans sont où deux ai très au",
    "italian": "il la le gli di che e è un una non per con mio mia miei ho sono della nel molto",
    "portuguese": "o os de que e é um uma não para com meu minha meus tenho em da dos muito eu",
    "dutch": "de het een en ik niet van mijn zijn heb hebben voor op dat wij twee waar heeft "
    "is was we",
    "swedish": "och jag är att det en ett inte på mina har för som två",
    "danish": "og jeg er det en et ikke på har til af som mit hvad",
    "norwegian": "og jeg er det en et ikke på har til av som mitt hva",
    "finnish": "ja ei että minä minulla se oli ovat mutta kaksi minun missä olen",
    "turkish": "ve bir bu için çok benim değil ile iki nerede",
    "hungarian": "az és egy hogy nem van vagyok két nagyon hol",
    "romanian": "și este sunt nu cu pe în mea meu două foarte unde",
    "indonesian": "yang dan saya tidak ini itu dengan untuk di ada punya",
}
_USED_BY: dict[str, list[str]] = {}
for _language, _words in _COMMON.items():
    for _word in _words.split():
        _USED_BY.setdefault(_word, []).append(_language)

LATIN = tuple(language for language in _COMMON if language != ENGLISH)
_BY_SCRIPT = {
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "ARMENIAN": "armenian",
}


def of_script(word: str) -> str | None:
    """The language in which to stem a word that is not in Latin letters."""
    return _BY_SCRIPT.get(unicodedata.name(word[0], "").partition(" ")[0])


def is_common(word: str, language: str) -> bool:
    return language in _USED_BY.get(word, ())


def likeliest(words: Iterable[str]) -> list[str]:
    """Those that tie for the most of these lower-case words. English wins any tie alone."""
    votes = Counter(chain.from_iterable(filter(None, map(_USED_BY.get, words))))
    most = max(votes.values(), default=0)
    tied = [language for language, count in votes.items() if count == most]
    return [ENGLISH] if ENGLISH in tied else tied
