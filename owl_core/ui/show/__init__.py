"""The parts of the page under *Show*: `story` computes the open-world demo, and `slides` shows it."""
