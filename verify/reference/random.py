"""Random numbers, from the definition of Threefry-2x32-20 in Salmon and others (2011)."""

import numpy as np

from verify.dtypes import FLOAT32, Array, DType

_ROTATIONS = (13, 15, 26, 6, 17, 29, 16, 24)


def threefry(key: Array, counter: Array | int) -> Array:
    """All three are uint64, with word 0 in the upper half."""
    both = np.broadcast_arrays(key.astype(np.uint64), np.asarray(counter).astype(np.uint64))
    (k0, k1), (x, y) = (np.array([word.ravel() >> 32, word.ravel()], np.uint32) for word in both)
    keys = [k0, k1, k0 ^ k1 ^ 0x1BD11BDA]
    x, y = x + k0, y + k1
    for done in range(1, 21):
        places = _ROTATIONS[(done - 1) % 8]
        x = x + y
        y = (y << places | y >> (32 - places)) ^ x
        if done % 4 == 0:
            x, y = x + keys[done // 4 % 3], y + keys[(done // 4 + 1) % 3] + done // 4
    return np.asarray(x.astype(np.uint64) << 32 | y).reshape(both[0].shape)


def words(keys: Array, count: int) -> Array:
    """The first words of each key, along a new last axis."""
    return threefry(keys[..., None], np.arange(count))


def fraction(word: Array, dtype: DType) -> Array:
    if dtype == FLOAT32:
        return np.asarray((((word ^ word >> 32) & 0xFFFFFFFF) >> 9) / 2**23, dtype)
    return np.asarray((word >> 12) / 2**52)


def below(word: Array, count: int) -> Array:
    """For a count below 2^32."""
    return np.asarray(word.astype(object) * count >> 64, np.int64)
