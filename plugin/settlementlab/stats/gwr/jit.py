"""How this package's loops are compiled. They release the GIL, so that threads can share them.

Numba renews a cached loop only when its own file changes, so a loop calls none of another file.
"""

from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
