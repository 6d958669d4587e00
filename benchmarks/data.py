"""Where the real faces are. They are not part of the project; see docs/development.md."""

import os
from pathlib import Path

DATA = Path(os.environ.get("LANDSURE_DATA", Path(__file__).parents[2] / "shared" / "data"))
