"""The model file: an .npz of plain arrays, one of which is a JSON header. It holds no code."""

from __future__ import annotations

import dataclasses
import io
import json
import math
import os
import typing
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from landsure.errors import ModelError
from landsure.model.calibration import Calibration
from landsure.model.graph import Model, Stage
from landsure.model.steps import Step

if TYPE_CHECKING:
    from zipfile import ZipFile

    from numpy.typing import NDArray

    from landsure.files import PathLike

FORMAT = 1
MAX_BYTES = 2**31
MAX_HEADER_BYTES = 2**22
MAX_EXPANSION = 20
"""Past its first megabyte, a compressed file may unpack to this many times its size."""

_TYPES = {kind.__name__: kind for kind in (Stage, Calibration, *typing.get_args(Step))}
Arrays = dict[str, "NDArray[Any]"]


def _encode(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": name}
    if type(value) in _TYPES.values():
        fields = {
            f.name: _encode(getattr(value, f.name), arrays) for f in dataclasses.fields(value)
        }
        return {"type": type(value).__name__, **fields}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise ModelError(f"a model's header must be JSON, which has no {type(value).__name__}")


def _decode(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, arrays) for item in value)
    if not isinstance(value, Mapping):
        return value
    if "array" in value:
        return arrays.pop(value["array"])  # used once, so the header cannot multiply the weights
    fields = {key: _decode(item, arrays) for key, item in value.items() if key != "type"}
    return _TYPES[value["type"]](**fields)


def save_model(model: Model, path: PathLike) -> None:
    """Write `model` to exactly `path`. If that fails, any file that was there is untouched."""
    from landsure.files import atomic_write

    arrays: dict[str, Any] = {}
    header = {
        "format": FORMAT,
        "about": dict(model.about),
        "needs": list(model.needs),
        "outputs": dict(model.outputs),
        "calibration": _encode(model.calibration, arrays),
        "stages": _encode(list(model.stages), arrays),
    }
    arrays["header"] = np.frombuffer(json.dumps(header, default=_plain).encode(), np.uint8)
    size = sum(array.nbytes for array in arrays.values())
    if size > MAX_BYTES - 2**20 or len(arrays["header"]) > MAX_HEADER_BYTES:
        raise ModelError("a model file holds at most 2 GB of weights and 4 MB of header")
    with atomic_write(path) as file:
        np.savez(file, **arrays)


def _read_array(archive: ZipFile, member: str) -> NDArray[Any]:
    """Read one array, believing its stated shape only if the bytes are there."""
    with archive.open(member) as packed:
        data = packed.read(archive.getinfo(member).file_size)  # unpacks no more than was stated
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "fiu" or math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
        raise ValueError(f"{member} is not a whole array of numbers")
    array: NDArray[Any] = np.load(io.BytesIO(data), allow_pickle=False)
    return array


def _read(archive: ZipFile, file_size: int) -> Model:
    import zipfile

    members = archive.infolist()
    if sum(m.file_size for m in members) > min(MAX_BYTES, 2**20 + MAX_EXPANSION * file_size):
        raise ValueError("it would unpack to far more than any model needs")
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise ValueError("it is compressed in a way that NumPy does not write")
    if archive.getinfo("header.npy").file_size > MAX_HEADER_BYTES + 1024:
        raise ValueError("its header is too large")
    header = json.loads(_read_array(archive, "header.npy").tobytes())
    if header["format"] > FORMAT:
        raise ModelError(
            f"its format is {header['format']}, which is newer than this landsure's {FORMAT}: "
            "upgrade landsure"
        )
    if header["format"] != FORMAT:
        raise ValueError(f"there is no format {header['format']}")
    arrays = {n.removesuffix(".npy"): _read_array(archive, n) for n in set(archive.namelist())}
    return Model(
        _decode(header["stages"], arrays),
        dict(header["outputs"]),
        tuple(header["needs"]),
        _decode(header["calibration"], arrays),
        dict(header["about"]),
    )


def load_model(path: PathLike) -> Model:
    """Read a model file. `Model.compile` then checks its names and sizes."""
    import zipfile

    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive, os.fstat(file.fileno()).st_size)
        except ModelError as error:
            raise ModelError(f"cannot load {os.fspath(path)}: {error}") from None
        except Exception as error:  # zipfile, zlib, NumPy and json each have errors of their own
            raise ModelError(
                f"{os.fspath(path)} is damaged, or is not a landsure model "
                f"({type(error).__name__}: {error}): copy it again, or train it again"
            ) from error
