"""JAG3D's MATLAB export, which also has the degrees of freedom and the variance factor."""

import io
import math
import struct
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from scipy.linalg import lapack

from deformon.arrays import Floats
from deformon.options import ReadOptions
from deformon.readers.input_file import LARGEST_UNPACKED
from deformon.readers.jag3d import AXES
from deformon.readers.unknowns import Unknown, gather_points
from deformon.survey.axes import LOCAL_AXES
from deformon.survey.covariance_checks import check_matrix_size
from deformon.survey.epoch import Epoch, Source
from deformon.survey.errors import DeformonError

_COUNTS = ("degree_of_freedom", "number_of_observations", "number_of_unknowns")
_VARIANCES = ("variance_of_unit_weight_prio", "variance_of_unit_weight_post")
_VARIABLES = ("coordinates", "dispersion", *_COUNTS, *_VARIANCES)
_HEADER, _TAG, _COMPRESSED = 128, struct.Struct("<II"), 15
_NO_VARIANCE = 1e-10  # the share of its variance that a coordinate keeps once all others are known
_BEST_COMPRESSION = 3  # of a covariance, whose digits are as good as random


def read(path: Path, data: bytes, options: ReadOptions) -> Epoch:
    """Read an adjustment. Its `dispersion` holds cofactors, which are scaled here."""
    variables = _variables(data)
    try:
        dof, observations, parameters = (int(variables[name].item()) for name in _COUNTS)
        apriori, aposteriori = (float(variables[name].item()) for name in _VARIANCES)
        cofactors = np.asarray(variables["dispersion"], dtype=float).reshape(parameters, parameters)
        unknowns = [
            Unknown(str(point["name"].item()), axis, float(point[letter].item()), row - 1)
            for point in variables["coordinates"].ravel()
            for letter, axis in AXES.items()
            if (row := int(point[f"cov{letter}"].item())) > 0
        ]
    except (KeyError, IndexError, TypeError, ValueError, OverflowError):
        raise DeformonError("jag3d_matlab_foreign") from None
    points = gather_points(unknowns, LOCAL_AXES)
    estimated = dof > 0 and aposteriori > 0 and apriori > 0
    covariance = points.covariance_from(cofactors)
    covariance *= aposteriori if estimated else apriori
    # The dof include the defect, and the rows of stochastic points, which are no "observations".
    # Only the rank of the matrix tells the two apart.
    defect = dof - (observations - parameters)
    if defect > 0:
        defect = min(defect, int((points.rows >= 0).sum()) - _rank(covariance))
    known = 0 <= defect <= 7
    details = {"axes": "x is north", "matrix": f"cofactors of {parameters} unknowns"}
    return Epoch(
        points.names,
        points.coordinates,
        covariance,
        axes=points.axes,
        datum=("free" if defect else "fixed") if known else None,
        defect=defect if known else None,
        dof=dof if estimated else None,
        variance_factor=aposteriori / apriori if estimated else None,
        crs=options.crs,
        source=Source(str(path), (path,), "JAG3D MATLAB", details),
    )


def _rank(covariance: Floats) -> int:
    """By a pivoted Cholesky factorisation of the correlation matrix."""
    variances = covariance.diagonal()
    with np.errstate(all="ignore"):  # `Epoch` refuses a matrix that is not finite
        scale = np.where(variances > 1e-13 * variances.max(), variances, np.inf) ** -0.5
        correlation = covariance * scale
        correlation *= scale[:, None]
    return int(lapack.dpstrf(correlation.T, tol=_NO_VARIANCE, overwrite_a=True)[2])


def _variables(data: bytes) -> dict[str, Any]:
    if not data.startswith(b"MATLAB 5.0") or data[_HEADER - 2 : _HEADER] != b"IM":
        raise DeformonError("jag3d_matlab_version")
    stream: Any = _unpacked(data)  # scipy takes a stream, though its types say a path
    try:
        with warnings.catch_warnings(action="error"):
            for _, shape, kind in scipy.io.whosmat(stream):
                if kind == "double" and len(shape) == 2:
                    check_matrix_size(min(shape))
                if math.prod(shape) > stream.getbuffer().nbytes:
                    raise DeformonError("jag3d_matlab_damaged")
            return dict(scipy.io.loadmat(stream, variable_names=_VARIABLES))
    except DeformonError:
        raise
    except Exception:  # scipy answers damage with exceptions of many kinds
        raise DeformonError("jag3d_matlab_damaged") from None


def _unpacked(data: bytes) -> io.BytesIO:
    """The file with its variables unpacked: scipy neither limits nor verifies them before use."""
    unpacked, position = io.BytesIO(), _HEADER
    unpacked.write(data[:_HEADER])
    limit = max(LARGEST_UNPACKED, _BEST_COMPRESSION * len(data))
    try:
        while position < len(data):
            kind, length = _TAG.unpack_from(data, position)
            element = data[position : (position := position + _TAG.size + length)]
            if kind == _COMPRESSED:
                inflater = zlib.decompressobj()
                tag = inflater.decompress(element[_TAG.size :], _TAG.size)
                size = _TAG.unpack(tag)[1]
                if unpacked.tell() + size > limit:
                    raise DeformonError("jag3d_matlab_too_large", limit=limit // 10**6)
                unpacked.write(tag)
                element = inflater.decompress(inflater.unconsumed_tail, size + 1)
                if not inflater.eof or len(element) != size:
                    raise DeformonError("jag3d_matlab_damaged")
            unpacked.write(element)
    except (struct.error, zlib.error):
        raise DeformonError("jag3d_matlab_damaged") from None
    unpacked.seek(0)
    return unpacked
