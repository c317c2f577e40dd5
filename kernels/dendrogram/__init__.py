"""Kernels that read a finished linkage matrix."""
