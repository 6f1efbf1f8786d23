"""The file that holds the priors' model: NumPy's `.npz`, with no pickle in it."""

import functools
import io
import zipfile
import zlib
from pathlib import Path

import numpy as np

from optimistree.games.go.priors.model import RANK, ROWS, Model

FORMAT = 1
SHIPPED = Path(__file__).with_name("weights.npz")
_LAYOUT = [((ROWS,), np.uint32), ((ROWS, 2 * RANK), np.int8), ((), np.float64)]


def weights_to_bytes(model: Model) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, format=FORMAT, **model._asdict())
    return file.getvalue()


@functools.cache
def load_weights(path: Path) -> Model:
    try:
        with np.load(path) as file:
            version, (keys, vectors, scale) = int(file["format"]), [file[n] for n in Model._fields]
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise ValueError(f"{path} is not a file of weights from `optimistree train`") from None
    if version != FORMAT:
        raise ValueError(f"{path} has format {version}; upgrade optimistree")
    if [(a.shape, a.dtype) for a in (keys, vectors, scale)] != _LAYOUT or not np.isfinite(scale):
        raise ValueError(f"{path} is damaged: its arrays do not fit the model")
    return Model(keys, np.ascontiguousarray(vectors), float(scale))
