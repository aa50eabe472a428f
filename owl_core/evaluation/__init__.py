"""Measuring how well a workspace answers: on labelled texts, or on its own examples while they are held out."""
