"""Keeps every test, and every process that one starts, from the user's own disk cache."""

import os
from pathlib import Path

os.environ["TENFOLD_CACHE_DIR"] = str(Path(__file__).parent / "build" / "test-cache")
