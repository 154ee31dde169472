"""Tables of coordinates, our own epoch file among them."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deformon.epoch import Epoch, Source
from deformon.readers.input_file import decode
from deformon.readers.options import ReadOptions

_FACTS = {"date": str, "datum": str, "defect": str, "crs": str, "dof": float}


def read_table_epoch(path: Path, data: bytes, options: ReadOptions) -> Epoch:
    """Read an epoch file, with the full covariance that lies beside it."""
    text = decode(data, path, options.encoding)
    facts: dict[str, Any] = {
        key: _FACTS.get(key, float)(value.strip())
        for key, value in re.findall(r"(?m)^# *(\w+): *(.*)$", text)
        if key in _FACTS or key == "variance_factor"
    }
    frame = pd.read_csv(io.StringIO(text), comment="#", converters={"point": str})
    files, matrix = [path], None
    for ending, load in ((".cov.txt", np.loadtxt), (".cov.npy", np.load)):
        if (beside := path.with_suffix(ending)).exists():
            files, matrix = [path, beside], load(beside)
    return Epoch.from_frame(frame, matrix, source=Source(str(path), tuple(files), "table"), **facts)
