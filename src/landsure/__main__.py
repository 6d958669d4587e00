"""`python -m landsure` is the `landsure` command."""

import sys

from landsure.cli import main

if __name__ == "__main__":
    sys.exit(main())
