"""Importing optional packages."""

from importlib import import_module
from typing import Any

from landsure.errors import MissingExtraError

_PACKAGES = {
    "cv2": ("opencv", "opencv-contrib-python-headless"),
    "dlib": ("dlib", "dlib"),
    "distributed": ("dask", '"dask[distributed]"'),
    "matplotlib": ("plots", "matplotlib"),
}


def require(module: str) -> Any:
    """Import a module of an optional package, or raise an error that says how to install it."""
    top = module.partition(".")[0]
    extra, package = _PACKAGES[top]
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {top}, from landsure's '{extra}' extra ({error}): pip install {package}"
        ) from error
