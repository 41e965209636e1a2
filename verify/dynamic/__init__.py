"""One function with symbolic shapes, at many sizes.

A program is drawn at fixed shapes. `generalise` rewrites its literal extents in terms of its
tensors' shapes, `cases` gives it inputs and the reference's bounds at other sizes, and `check`
calls one dynamic function on them all.
"""
