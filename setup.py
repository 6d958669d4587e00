"""Builds the extension. All other metadata is in pyproject.toml."""

import os
import sys
from glob import glob

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import setup

flags = []
if sys.platform != "win32":
    flags = ["-O3", "-fno-math-errno", "-ffp-contract=fast", "-pthread", "-Wall", "-Wextra"]
    if os.environ.get("LANDSURE_WERROR"):
        flags.append("-Werror")
flags += os.environ.get("LANDSURE_CXXFLAGS", "").split()  # last, so that they override ours

ParallelCompile("LANDSURE_BUILD_JOBS").install()
setup(
    ext_modules=[
        Pybind11Extension(
            "landsure._core",
            sorted(glob("ext/**/*.cpp", recursive=True)),
            depends=[*sorted(glob("ext/**/*.[hi][pn][pl]", recursive=True)), *glob("src/*/*/*.h")],
            include_dirs=["ext", "src/landsure/include"],
            cxx_std=17,
            extra_compile_args=flags,
            extra_link_args=[flag for flag in flags if flag == "-pthread"],
        )
    ]
)
