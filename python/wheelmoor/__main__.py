"""`python -m wheelmoor`."""

import sys

from wheelmoor.tools.cli import main

sys.exit(main())
