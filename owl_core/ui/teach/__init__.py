"""The parts of the pages under *Teach*."""
