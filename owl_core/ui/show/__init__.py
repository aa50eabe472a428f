"""The open-world demo: `story` computes it, `slides` words it, `drawing` shows it, and `player` steps through it."""
