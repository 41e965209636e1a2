"""What each op may return, worked out with NumPy alone.

Every function here takes and gives `Bounds`, and mirrors the signature of the op that it stands
for. Callers silence NumPy's floating-point warnings, since NaN and overflow are ordinary here.
"""
