"""What the tests and the benchmark of the detectors share."""

from collections import Counter

from turnstate._privacy.detectors import find

LABELS = {
    "CREDIT_CARD": "card",
    "IBAN_CODE": "iban",
    "US_SSN": "ssn",
    "EMAIL_ADDRESS": "email",
    "IP_ADDRESS": "ip",
    "PHONE_NUMBER": "phone",
}
AWKWARD = [
    *"1.@:-a(\u0663",
    *["1 ", "1.", "1-", "4111 ", "+1 ", "0012 ", "a@", "a.", "a@b.", "a@b.co ", "abcd:", "GB12 "],
    *["eyJ", "eyJ-", "sk-", "a1", "-----BEGIN PRIVATE KEY-----"],
    *["call 5551234 ", "082 490 1693 ", "4111111111111111 "],
    *["%31", "%2531", "1\u200b", "?a=1+", "=+", "4111\n", "1A", "card for order 4111111111111112 "],
    "DNI 12345678Z ",
]


def coverage(rows):
    """By kind, the labelled values wholly covered and all of them; then the unlabelled finds."""
    covered, labelled, stray = Counter(), Counter(), []
    for row in rows:
        found = find(row["text"])
        spans = [span for span in row["spans"] if span["type"] in LABELS]
        for span in spans:
            kind = LABELS[span["type"]]
            labelled[kind] += 1
            covered[kind] += any(f.start <= span["start"] and span["end"] <= f.end for f in found)
        stray += [
            (f.kind, row["text"][f.start : f.end])
            for f in found
            if not any(f.start < span["end"] and span["start"] < f.end for span in spans)
        ]
    return covered, labelled, stray
