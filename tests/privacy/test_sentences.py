"""A word near a number does not hide it, and an order number stays readable."""

import pytest

from turnstate._privacy.detectors import find

VISA = "4111111111111111"


def found_in(sentence, typed):
    text = sentence.format(typed)
    return [(found.kind, text[found.start : found.end]) for found in find(text)]


@pytest.mark.parametrize(
    "typed",
    [
        *(gap.join(["4111", *["1111"] * 3]) for gap in " -.\xa0\u202f\u2011\u2014\xb7/_"),
        *("3782 822463 10005", "3056-930902-5904", "4111 1111\n1111 1111", "2200 0000 0000 0004"),
        "\uff14\uff11\uff11\uff11" + "\u3000\uff11\uff11\uff11\uff11" * 3,
        "\u0664\u0661\u0661\u0661" + " \u0661\u0661\u0661\u0661" * 3,
    ],
)
def test_a_card_in_groups_is_found_after_any_word(typed):
    for sentence in ("The card I used for this order is {}", "invoice: {}.", "订单{}", "ref {} ok"):
        assert found_in(sentence, typed) == [("card", typed)]


@pytest.mark.parametrize(
    "sentence",
    [
        "The card I used for this order is {}",
        "The card that I used on 5 May, no, the card I gave when I first placed the order was {}",
        "The Visa I paid with last time is {}",
        "Card for the booking: {}",
        "The card no. for my last order: {}",
        "I used my debit card for this order {}",
        "The card I used for the order {}",
        "for the order {} exp 04/28",
        "order: {}, 12/2027",
        "invoice {} CVV 123",
        "Visa on my latest booking {}",
        "The card number on the invoice is {}",
        "There is a problem with my order. {} was charged twice",
        "About the invoice: {} is my card",
        "La tarjeta que usé para este pedido es {}",
        "Die Kreditkarte für diese Bestellung ist {}",
        "Ma carte pour la commande : {}",
        "我用这张卡付的订单:{}",
        "Карта, которой оплачен заказ: {}",
    ],
)
def test_a_number_that_the_sentence_calls_a_card_is_found(sentence):
    assert found_in(sentence, VISA) == [("card", VISA)]


@pytest.mark.parametrize(
    "word", ["カード番号は", "카드 번호 ", "номер карты ", "رقم البطاقة ", "carta "]
)
def test_a_card_of_an_unknown_issuer_is_named_in_other_languages_too(word):
    assert found_in(word + "{}", "7111111111111114") == [("card", "7111111111111114")]


@pytest.mark.parametrize(
    "sentence",
    [
        "Your tracking number is {}",
        "invoice no. {}",
        "I paid by card for order {}",
        "My card was declined and the order is {}",
        "My card was charged for order number {}",
        "My card was charged for the order number {}",
        "My card was charged for order {}",
        "The card was declined for order {}",
        "Where is my order {}",
        "order {} 12/27/2026",
        "I paid by card. The invoice is {}",
        '{{"card_transaction_id": "{}"}}',
        "Mi número de pedido es {}",
        "Die Bestellnummer ist {}",
        "我的订单号是{}",
    ],
)
def test_an_order_number_that_passes_the_luhn_check_stays_readable(sentence):
    assert found_in(sentence, VISA) == []


@pytest.mark.parametrize(
    ("sentence", "typed", "kind"),
    [
        ("The SSN on the booking is {}", "536-90-4399", "ssn"),
        ("My social security number for the invoice: {}", "536904399", "ssn"),
        ("My ID number for this ticket is {}", "8001015009087", "za_id"),
        ("The phone number for this order is {}", "4155552671", "phone"),
        ("The phone on the order is {}", "415-555-2671", "phone"),
        ("Call me any time {}", "415-555-2671", "phone"),
        ("Thanks for the order. {}", "(415) 555-2671", "phone"),
        ("The IP of the build is {}", "203.0.113.7", "ip"),
    ],
)
def test_a_label_that_belongs_to_something_else_hides_no_other_kind(sentence, typed, kind):
    assert found_in(sentence, typed) == [(kind, typed)]


@pytest.mark.parametrize(
    "text",
    [
        "The phone I bought in this order is 12345678",
        "My phone with the serial number 415-555-2671",
        "The server runs version 10.2.3.4",
        "4111\n1111\n1111\n1111",
    ],
)
def test_a_label_that_is_the_numbers_own_still_counts(text):
    assert find(text) == []
