"""Random chains of views, assemblies and reductions on arrays that are large enough to be tiled.

The other generators mostly keep arrays tiny, so they seldom reach transposes in registers, unrolled
short axes, peeled edges or threads. Here every value is a small whole number, so NumPy's result is
exact. `chains` draws them as text, and `check` runs that text and shrinks a failure.
"""
