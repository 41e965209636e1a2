"""Checks of the transforms. Each computes one thing by two routes, and compares them.

point.py        a function with its arguments, and directions to differentiate it in
routes.py       the ways to a derivative; batching.py maps a function, by vmap and by a loop
claims.py       which routes must agree, by check
differences.py  derivatives from the NumPy reference; peer.py has them from JAX
agreement.py    how close is close enough; noise.py and chaos.py measure conditioning for it
trial.py        puts one program to the claims; ledger.py counts what passed
"""
