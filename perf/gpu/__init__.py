"""Times the workloads on a GPU, beside JAX and torch.compile: `python -m perf.gpu`.

worker.py     one library's run of one workload, in a process of its own
measure.py    prepares workers side by side, checks their results, and times them one at a time
bandwidth.py  the speed of a copy within the GPU's memory
table.py      what is printed
dynamic.py    times kernels with symbolic sizes against static ones, as a program of its own
"""
