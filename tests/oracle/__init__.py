"""Recorders of framework outputs, and a NumPy model that reproduces them."""
