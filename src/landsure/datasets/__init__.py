"""Read and write the field's annotation formats.

:func:`load` recognises the format. Every coordinate that leaves or enters this package is
``(x, y)`` in pixels and 0-based; a format's own convention lives in its reader and writer.
"""

from landsure.datasets.csv_faces import write_csv
from landsure.datasets.face import Ellipse, Face
from landsure.datasets.imglab import write_imglab
from landsure.datasets.loading import iter_faces, load
from landsure.datasets.point_files import read_pts, write_pts
from landsure.datasets.table import Row, read_table

__all__ = [
    "Ellipse",
    "Face",
    "Row",
    "iter_faces",
    "load",
    "read_pts",
    "read_table",
    "write_csv",
    "write_imglab",
    "write_pts",
]
