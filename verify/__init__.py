"""The reference harness: checks random programs, eager and compiled, against NumPy.

reference/    what each op may return, as an interval for each element
entries/      the table of ops: their dtypes, their reference, and how to draw a call
generation/   random programs made of such calls
check.py      runs a program in each of modes.py, and holds the results to the intervals
transforms/   checks derivatives, vmap and control flow on such programs
search.py     drives either with hypothesis, and shrinks a failure to a script
dynamic/      checks them with symbolic shapes, at many sizes
layouts/      chains of views on arrays that are large enough to be tiled
linalg/       linear algebra on degenerate matrices, against mpmath
accuracy/     the error of every maths function, against mpmath
long_run/     shares time and processes among all but the last; coverage.py has its tables
devices.py    puts the tensors of either on a GPU
standin/      a GPU for machines that have none
toolkit.py    builds kernel sources with the real NVRTC and nvcc
"""
