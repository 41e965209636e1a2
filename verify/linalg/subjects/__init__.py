"""For each function, results that are smooth at a given matrix, and of about size 1.

A tied vector has no derivative, but the space that a tied group spans has, and so has whatever does
not depend on a choice of basis. A subject is written once, and runs on both sides.
"""

from verify.linalg.subjects import factorisations, functions, solvers
from verify.linalg.subjects.subject import SUBJECTS, Side

__all__ = ["SUBJECTS", "Side", "factorisations", "functions", "solvers"]
