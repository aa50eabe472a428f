"""Experiments that run in a process of their own, so that they outlive a page and never hold up classifying.

A job keeps its whole state in a folder. Nothing here imports torch or Streamlit.
"""

from owl_core.experiments.jobs.job import Job
from owl_core.experiments.jobs.records import Kind, Progress, Request, State, Status

__all__ = ["Job", "Kind", "Progress", "Request", "State", "Status"]
