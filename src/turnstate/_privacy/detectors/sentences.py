"""What a sentence says that a number is.

A word such as "order" just before a number usually says that it is nobody's. But in "the card I
used for this order is" the number belongs to "card". Each reader here returns the words that a
detector should judge a candidate by.
"""

import re
from collections.abc import Callable

from .text import SAYS_OTHER, digits_of, lead

Reader = Callable[[str, int, int, str], str]
"""Takes a text, where a candidate starts and ends, and the kind that it may be."""

_CARD = (
    r"\b(?:(?:credit|debit|bank)?cards?|cc|ccn|visa|master ?card|amex|american express|maestro"
    r"|diners|jcb|union ?pay|rupay|tarjetas?|targeta|cartes?|cart[aã]o|carta"
    r"|\w*karten?(?:nummer|nr)?|thẻ|kad"
    r"|\w*kaart(?:nummer)?|(?:kredit+|bank|betal\w*)kort\w*|kort(?:et|nummer\w*)|\w*kortti\w*"
    r"|kart(?:[aąęyu]|\u0131\w*)?|\w*kártya\w*|cardul\w*|карт(?:[аыуеи]|ой|[ко]\w+)|κάρτας?)\b"
    r"|卡|カード|카드|بطاق|کارت|כרטיס|कार्ड|บัตร"
)
_NAMES = {
    "card": (re.compile(_CARD), "card "),
    "ssn": (re.compile(r"\b(?:ssn|ss ?#|social security|my social\b)"), "ssn "),
    "za_id": (
        re.compile(r"\b(?:(?:my|his|her|national|sa) id|id number|identity|idnommer)\b"),
        "id ",
    ),
    "phone": (
        re.compile(
            r"\b(?:(?:(?:tele|cell)?phone|mobile|cell|contact|fax|whatsapp|my|best) (?:number|no)"
            r"|number to (?:call|ring|text)|(?:call|ring|text|reach|contact|phone) (?:me|us))\b"
        ),
        "phone ",
    ),
    "ip": (re.compile(r"\b(?:ip|ipv4|address|host|server|gateway)\b"), ""),
}
_DEVICE = re.compile(r"\b(?:(?:tele|cell)?phone|mobile|cell|fax|whatsapp|contact|call)\b")
"""These may mean a handset, so they only let a number through that has a phone number's form."""
_REACH = 160
_SENTENCE_START = re.compile(
    r"(?s).*(?:(?<!\b[Nn][or])[.!?;]\s|[。\0{}]|\n\s*\n|[0-9](?:[ .-]?[0-9]){8}|\[[A-Z_]+_[a-z]+\])"
)
_JOINS = re.compile(r"\b(?:for|on|with|of|in|to|at|from|about|used|that|which|i|we|last|this)\b")
_NEW_CLAUSE = re.compile(r"\b(?:and|but|so|because|whose|where|while|however)\b|[,\n\"]")
# People write "order 1042". After "the order" or "my order", an "is" has more likely been left out.
_POINTS_BACK = re.compile(
    r"(?:\b(?:is|was|be)|[:=]| -)[\s\"':]*\Z|\b(?:this|that|the|my|our) (?:\w+ ){1,2}\Z"
)
_OWN_NUMBER = re.compile(
    r"\b(?:(?:number|no|nr|id|code|imei|isbn|ean|sku|total|amount|price|balance)\b\W*(?:is|was)?|#)"
    r"\W*\Z"
)
_FULL_STOP = re.compile(r"(?<!\bno)(?<!\bnr)(?<!\bref)(?<!\binv)(?<!\bord)(?<!\bver)(?<!\bv)\. +\Z")
_QUANTITY = re.compile(r"(?:time|ts|created|updated|total|amount|price|balance)")
_ORDER_ABROAD = re.compile(
    r"(?:\b(?:pedido|factura|fatura|fattura|facture|commande|ordine|encomenda|seguimiento|suivi"
    r"|rastreio|bestellung|rechnung|bestelling|factuur|заказа?"
    r"|(?:bestell?|auftrags|rechnungs|sendungs|factuur|order)(?:nummer|nr))"
    r"(?: (?:n[°ºo]|nr|n[uú]m[eé]ro|es|est|ist|is|é|è))?"
    r"|(?:订单|訂單|运单|快递单|发票|注文|追跡|주문|송장)(?:编号|号码?|號|番号|번호)?[是为は]?)"
    r"[ \"':=#.№-]{0,5}\Z"
)
_CARD_AFTER = re.compile(
    r" ?(?:\(|,? ?(?:(?:which|that) )?(?:is|was) (?:my|the|our|his|her) (?:\w+ ){0,2})"
    r"(?:card|visa|mastercard|amex)\b"
    # A security code or an expiry date follows only a card.
    r"|[\s,;]{1,3}(?:cv[vc]2?\b|(?:exp(?:iry|ires|iration)?(?: date)?[.: ]{0,3})?"
    r"(?:0[1-9]|1[0-2])/(?:20)?[2-4]\d(?![\d/]))",
    re.IGNORECASE,
)
_IN_GROUPS = re.compile(r"\d{4}(?:\D{1,3}\d{4,6}){2}(?:\D{1,3}\d{1,4}){0,2}")
_ISSUERS = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:[56]\d|2[2-7]|3[05689]|8[12])\d{14}(?:\d{3})?|9792\d{12}"
    r"|3[47]\d{13}|3[0689]\d{12}|(?:1800|2131)\d{11}"
)


def nearest_words(text: str, start: int, end: int, kind: str) -> str:
    """How the first release read. It must not change: see `find_as_first_released`."""
    return lead(text, start)


def whole_sentence(text: str, start: int, end: int, kind: str) -> str:
    words = lead(text, start)
    if kind == "card":
        return _of_card(text, start, end, words)
    label = SAYS_OTHER.search(words)
    if not label and (kind != "ip" or not words):
        return words
    names, named = _NAMES[kind]
    sentence = _sentence(text, start)
    if _FULL_STOP.search(words):
        return ""
    if _is_about(names, sentence):
        return named
    if kind == "phone" and _is_about(_DEVICE, sentence):
        return ""
    # No time or sum of money is written as 415-555-2671.
    punctuated = kind != "ip" and ("-" in text[start:end] or "(" in text[start:end])
    return "" if label and punctuated and _QUANTITY.match(label[0]) else words


def says_other(words: str) -> bool:
    """Whether the words end by calling what follows an order number or the like."""
    labelled = SAYS_OTHER.search(words) or _ORDER_ABROAD.search(words)
    return bool(labelled) and not _FULL_STOP.search(words)


def _of_card(text: str, start: int, end: int, words: str) -> str:
    typed = text[start:end]
    if len(digits := digits_of(typed)) < 12:
        return words
    if (_IN_GROUPS.fullmatch(typed) and _ISSUERS.fullmatch(digits)) or _CARD_AFTER.match(text, end):
        return "card "
    names, sentence = _NAMES["card"][0], _sentence(text, start)
    if not says_other(words):
        named = names.search(words) or _is_about(names, sentence)
        return "card " if named else "" if SAYS_OTHER.search(words) else words
    if SAYS_OTHER.search(words) and words.isascii():
        return "card " if _is_about(names, sentence) else words
    # The grammar of other languages is not read, so there any mention of a card counts.
    return "card " if names.search(sentence) else "order "


def _sentence(text: str, start: int) -> str:
    """The sentence so far, in lower case, back to any other long number."""
    before = text[max(start - _REACH, 0) : start]
    earlier = _SENTENCE_START.match(before)
    return before[earlier.end() if earlier else 0 :].replace("_", " ").lower()


def _is_about(names: re.Pattern[str], sentence: str) -> bool:
    """Whether it has the form "the NAME for this or that is", and not "NAME order number is"."""
    if not _POINTS_BACK.search(sentence) or not (mentions := list(names.finditer(sentence))):
        return False
    rest = sentence[mentions[-1].end() :]
    return bool(_JOINS.search(rest)) and not (_NEW_CLAUSE.search(rest) or _OWN_NUMBER.search(rest))
