"""The hash by which texts are taken to be equal."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from stream_curate.model.arrays import bytes_in


def hashes_of_texts(texts: pa.StringArray) -> NDArray[np.bytes_]:
    return np.frombuffer(b"".join(map(xxh3_128_digest, bytes_in(texts))), "S16")
