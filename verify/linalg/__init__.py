"""Checks `tenfold.linalg` on the matrices that physics produces, against mpmath.

Random matrices have distinct singular values, full rank and a moderate scale, so they show none of
the faults that matter. `matrices` draws ones that have ties, zeros and extreme scales; `subjects`
has, for each function, results that are smooth even there; and `check` compares those, and their
derivatives by every route, with finite differences of `reference` in high precision.
"""
