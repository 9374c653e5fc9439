"""Putting texts that were read run by run into the order of their rows."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_curate.model.arrays import data_of, strings, take
from stream_curate.sort.texts import Texts


def text_column(texts: Texts, positions: NDArray[np.intp], text: int) -> pa.StringArray:
    return take(strings(texts.offsets, texts.data), texts.first[positions] + text)


def whole_records(texts: Texts) -> NDArray[np.uint8]:
    """Every row's texts, end to end."""
    return data_of(take(strings(texts.offsets[:: texts.each].copy(), texts.data), texts.first // texts.each))
