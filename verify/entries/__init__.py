"""One entry for each public op. table.py lists them all."""
