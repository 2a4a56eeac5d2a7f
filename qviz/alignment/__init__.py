"""Kernel-target alignment."""
