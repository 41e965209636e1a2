"""Rule 3 and the bounds of the special functions, against mpmath, over each one's whole range.

domains.py    draws arguments where a function is hard, and everywhere else
exact.py      the functions that mpmath lacks, or cannot take far out
functions.py  the table: each function's exact form, domain and bound
errors.py     a sample's exact results, and the library's worst error on it
__main__.py   does that on each instruction set, and prints table.py's Markdown
"""
