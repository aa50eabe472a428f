"""Measuring open-world classification: splits of classes, trials and F1. Nothing here needs torch."""
