"""Kernels, and sums of them over support vectors."""
