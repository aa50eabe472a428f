"""`python -m owl_core` is the `owl` command."""

from owl_core.cli import main

main()
