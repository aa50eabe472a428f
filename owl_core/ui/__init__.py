"""The parts from which the scripts in `pages/` lay out the workbench.

Streamlit renders Markdown, images included, in labels, captions, alerts, help texts and radio options. Whatever a
user wrote goes through `display`, a data frame or the options of a select box, and never into any of those.
"""
