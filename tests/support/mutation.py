"""Damage to JSON data and to the bytes of a file, for fuzzing."""

import copy
import gzip

ODD = [None, True, False, 0, 1, -1, 1.5, 2**63, 10**30, 1e308, float("nan"), float("inf")]
ODD += ["", " ", "x", "\0", "\ud83d", "{", "{}", "[]", '{"a": NaN}', "data:", "data:;base64,%"]
ODD += [[], [[]], [None], [1], [""], ["x"], [{}], {}, {"": {}}, {"type": None}, {"type": []}]
NOISE = [b"\0", b"\xff", b"\xef\xbb\xbf", b"\n", b"\r", b'"', b"\\", b"\\ud800", b",", b"}", b"]"]
NOISE += [b"[" * 2_000, b"9" * 5_000, b"NaN", b"1e999", b"\xe2\x80\xa8", b"null"]


def places(value):
    """Each container in `value`, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


class Mutator:
    """Most changes use the seeds' own fields and values, which gets them past the first checks."""

    def __init__(self, rng, seeds):
        self.rng = rng
        self.members = [(k, c[k]) for c, k in places(list(seeds)) if isinstance(k, str)]
        self.by_key = {}
        for key, value in self.members:
            self.by_key.setdefault(key, []).append(value)
        self.keys = list(self.by_key)

    def data(self, seed):
        root = [copy.deepcopy(seed)]
        for _ in range(self.rng.choice([1, 1, 2, 3, 5])):
            if root:
                self._change(*self.rng.choice(list(places(root))))
        return root[0] if root else None

    def _like(self, key):
        odd = key not in self.by_key or self.rng.random() < 0.4
        return copy.deepcopy(self.rng.choice(ODD if odd else self.by_key[key]))

    def _change(self, container, key):
        rng, old = self.rng, container[key]
        match rng.randrange(9):
            case 0:
                del container[key]
            case 1:
                container[key] = copy.deepcopy(rng.choice(self.members)[1])
            case 2:
                for _ in range(rng.choice([1, 1, 1, 1, 60, 150])):
                    container[key] = rng.choice([[container[key]], {str(key): container[key]}])
            case 3 if isinstance(old, str):
                container[key] = old[: rng.randint(0, len(old))]
            case 3 | 4 if isinstance(container, list):
                container.insert(rng.randint(0, len(container)), copy.deepcopy(old))
            case 4 | 5 if isinstance(container, dict):
                name = rng.choice(self.keys)
                container[name] = self._like(name)
            case _:
                container[key] = self._like(key)

    def file(self, text):
        rng = self.rng
        encoding = rng.choice(["utf-8"] * 4 + ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
        data = text.encode(encoding)
        data = bytearray(gzip.compress(data, mtime=0) if rng.random() < 0.2 else data)
        for _ in range(rng.randrange(3)):
            start = rng.randint(0, len(data))
            end = start + rng.choice([0, 0, 1, 8, len(data)])
            data[start:end] = rng.choice([b"", rng.randbytes(1), rng.choice(NOISE)])
        return bytes(data)
