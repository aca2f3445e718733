"""The key stream of RFC 8439 with a nonce of zeros, which PyNaCl does not offer."""

import struct

COLUMNS = [(0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)]
DIAGONALS = [(0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)]


def _block(key, counter):
    start = struct.unpack("<16I", b"expand 32-byte k" + key + struct.pack("<I12x", counter))
    x = list(start)
    for a, b, c, d in (COLUMNS + DIAGONALS) * 10:
        for total, term, mixed, bits in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)]:
            x[total] = (x[total] + x[term]) % 2**32
            word = x[mixed] ^ x[total]
            x[mixed] = (word << bits | word >> 32 - bits) % 2**32
    return struct.pack("<16I", *((one + two) % 2**32 for one, two in zip(x, start, strict=True)))


def xor(key, data):
    stream = b"".join(_block(key, counter) for counter in range(len(data) // 64 + 1))
    return bytes(one ^ two for one, two in zip(data, stream, strict=False))
