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
long_run/     shares time and processes among all those; coverage.py has its tables
accuracy/     the error of every maths function, against mpmath
endurance/    a million calls, huge tensors and long programs
fuzzers/      the readers of files and notation, on malformed input
planting/     plants bugs in the library, to show that the harness finds them
guest/        the library in a host's process; exhaustion/ makes its allocations fail
counting/     counts what a call allocates and locks
relay/        a custom backend for the harness to run on
devices.py    puts a check's tensors on a GPU
standin/      a GPU for machines that have none; gpu_tests/ runs on it or on a real one
kit/          takes the tests of a GPU to a machine that has one
toolkit.py    builds kernel sources with the real NVRTC and nvcc
"""
