"""Speed and accuracy, measured. Run each as `python -m benchmarks.NAME` on a quiet machine; see docs/benchmarks.md."""
