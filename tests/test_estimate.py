import base64
import json
import struct
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.shared import rows
from turnstate._formats.parts import Media
from turnstate._tokens.estimate import estimate, media_tokens

# Each text comes with the larger of its counts by tiktoken's o200k_base and cl100k_base.
ORDINARY = {
    "prose": (
        43,
        "The table left the warehouse on Monday, but the driver could not find the house. We "
        "have asked the carrier to try again tomorrow morning, and we will refund the "
        "delivery charge if it is late a second time.",
    ),
    "tool": (
        50,
        '{"name": "find_order", "description": "Look up an order by its number.", '
        '"parameters": {"type": "object", "properties": {"order_id": {"type": "string"}}, '
        '"required": ["order_id"]}}',
    ),
    "code": (
        45,
        "def overdue(orders, today):\n"
        '    """Orders that should have arrived."""\n'
        "    late = [order for order in orders if order.due < today]\n"
        "    return sorted(late, key=lambda order: order.due)\n",
    ),
}
DENSE = {
    "chinese": (29, "我的桌子星期一就应该送到了。请帮我查一下订单现在在哪里。"),
    "japanese": (33, "注文したテーブルがまだ届いていません。配送状況を確認してください。"),
    "russian": (27, "Мой стол должны были привезти в понедельник. Где он сейчас?"),
    "arabic": (39, "كان من المفترض أن تصل الطاولة يوم الاثنين. أين هي الآن؟"),
    "hindi": (43, "मेरी मेज़ सोमवार को आनी थी। वह अभी कहाँ है?"),
    "emoji": (31, "📦🚚🪑😡🙏🧾🇿🇦👩\u200d🔧"),
    "digits": (17, "31415926535897932384626433832795028841971693993751"),
    "numbers": (42, "[3, 14, 1, 59, 2, 6, 535, 8, 97, 9, 32, 3, 8, 46]"),
    "hex": (43, "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"),
    "base64": (37, "n4bQgYhMfWWaL+qgxVrQFaO/TxsrC4Is0V1sFbDwCgg="),
    "whitespace": (27, " " * 300 + "\n" * 50 + "\t \n" * 20),
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_text_is_counted_a_little_high(kind):
    real, text = ORDINARY[kind]
    assert real <= estimate(text) <= 1.3 * real


@pytest.mark.parametrize("kind", DENSE)
def test_dense_text_is_not_counted_low(kind):
    real, text = DENSE[kind]
    assert real <= estimate(text) <= 4 * real


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=())), st.text())
def test_any_text_has_a_count_that_grows_with_it(text, more):
    assert len(text) / 4 <= estimate(text) <= estimate(text + more)


def test_nothing_is_free_and_a_lone_surrogate_is_not():
    assert estimate("") == 0
    assert estimate("\ud83d" * 9) == estimate("\ufffd" * 9) > 0


def test_a_real_agents_tools_and_instructions_leave_room():
    run = rows("data/agent-runs/support-airline.jsonl.gz")[0]
    total = estimate(json.dumps(run["tools"])) + estimate(run["messages"][0]["content"])
    assert 3_700 <= total <= 4_200


def tokens(kind, data):
    return media_tokens(Media(kind, data=base64.b64encode(data).decode()))


def png(width, height):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height)


WEBP = b"RIFF\0\0\0\0WEBPVP8"
METADATA = b"\xff\xe1" + (5_002).to_bytes(2) + bytes(5_000)
HEADERS = {
    "png": png(1_500, 1_000),
    "gif": b"GIF89a" + struct.pack("<HH", 1_500, 1_000),
    "jpeg": b"\xff\xd8" + METADATA + b"\xff\xc2\0\x11\x08" + struct.pack(">HH", 1_000, 1_500),
    "webp": WEBP + b" " + bytes(10) + struct.pack("<HH", 1_500, 1_000),
    "webp-lossless": WEBP + b"L" + bytes(5) + struct.pack("<I", 1_499 | 999 << 14),
    "webp-extended": WEBP + b"X" + bytes(8) + struct.pack("<HxHx", 1_499, 999),
}


@pytest.mark.parametrize("kind", HEADERS)
def test_an_image_counts_by_its_pixels_and_not_its_bytes(kind):
    assert tokens("image", HEADERS[kind] + bytes(2_000_000)) == 1_500 * 1_000 / 750


@pytest.mark.parametrize("kind", HEADERS)
def test_an_image_that_is_cut_short_still_counts_as_one(kind):
    for length in range(30):
        assert 1_000 < tokens("image", HEADERS[kind][:length]) < 5_000


@pytest.mark.parametrize("side", [1, 8_000])
def test_images_have_a_least_and_a_greatest_cost(side):
    assert 1_000 < tokens("image", png(side, side)) < 5_000


def test_a_pdf_counts_by_its_pages_even_when_they_are_compressed():
    start, page = b"%PDF-1.7\n<</Type /Pages>>", b"<</Type /Page>>"
    packed = b"<</Type/ObjStm/Filter/FlateDecode>>\nstream\n" + zlib.compress(page * 7)
    one = tokens("document", start + page + bytes(500_000))
    assert 1_500 <= one <= 5_000
    assert tokens("document", start + page * 7) == tokens("document", start + packed) == 7 * one


def test_a_text_document_counts_as_its_text():
    text = ORDINARY["prose"][1] * 50
    assert tokens("document", text.encode()) == estimate(text)


@pytest.mark.parametrize("kind", ["audio", "video"])
def test_a_recording_counts_by_its_size(kind):
    assert tokens(kind, bytes(3_000_000)) == 10 * tokens(kind, bytes(300_000)) > 0


def test_uncompressed_audio_counts_by_its_length():
    header = b"RIFF\0\0\0\0WAVEfmt " + struct.pack("<IHHII", 16, 1, 1, 16_000, 32_000)
    assert 10 * 32 <= tokens("audio", header + bytes(10 * 32_000)) <= 11 * 32


@pytest.mark.parametrize("kind", ["image", "document", "audio", "video"])
def test_content_that_cannot_be_read_has_one_flat_figure(kind):
    unseen = [{"url": "https://example.com/a"}, {"file_id": "file-1"}, {"data": "é"}, {"data": "A"}]
    (figure,) = {media_tokens(Media(kind, **source)) for source in unseen}
    assert figure > 1_000
