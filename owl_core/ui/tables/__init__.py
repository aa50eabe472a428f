"""The parts of the page under *Tables*."""
