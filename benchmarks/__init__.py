"""Benchmarks of speed and accuracy, which docs/benchmarks.md describes.

Run each as `python -m benchmarks.NAME` on a quiet machine.
"""
