"""Columns in plain numpy, for code that must also run where pyarrow is not loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Strings:
    """Texts in UTF-8, laid out as Arrow does."""

    offsets: NDArray[np.int32]
    data: NDArray[np.uint8]

    @classmethod
    def of(cls, texts: Sequence[bytes]) -> Self:
        offsets = np.zeros(len(texts) + 1, np.int32)
        np.cumsum(np.fromiter(map(len, texts), np.int32, len(texts)), out=offsets[1:])
        return cls(offsets, np.frombuffer(b"".join(texts), np.uint8))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        offsets = np.concatenate([[0], *(part.sizes for part in parts)]).cumsum(dtype=np.int32)
        return cls(offsets, np.concatenate([part.data[part.offsets[0] : part.offsets[-1]] for part in parts]))

    @property
    def sizes(self) -> NDArray[np.int32]:
        return self.offsets[1:] - self.offsets[:-1]


def sparse_positions(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """`flatnonzero` by way of a bitmap, which is several times faster where under a tenth of the values are true."""
    bitmap = np.packbits(mask)
    (octets,) = (bitmap != 0).nonzero()
    (bits,) = np.unpackbits(bitmap.take(octets)).view(np.bool_).nonzero()
    positions: NDArray[np.intp] = (octets.take(bits >> 3) << 3) | (bits & 7)
    return positions
