"""The parts of the pages under *Classify*."""
