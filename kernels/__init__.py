"""Numba kernels: arrays in, arrays out. They check nothing, allocate nothing and raise nothing."""
