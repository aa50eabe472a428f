"""The parts of the pages under *Check*."""
