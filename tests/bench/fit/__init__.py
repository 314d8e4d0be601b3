"""Fits the rates of the cpu variants' cost model, and measures the choices that it makes."""
