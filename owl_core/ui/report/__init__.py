"""The tabs of the Report page."""
