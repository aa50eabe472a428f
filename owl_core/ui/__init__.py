"""The workbench's screens. The scripts in `pages/` put these parts together.

Streamlit renders Markdown, images included, in labels, captions, alerts, help texts and radio options. So a user's
text must never go into those. Show it with `display`, in a data frame, or as an option of a select box.
"""
