"""The OWL workbench. Start it with `owl app`, or with `streamlit run app.py`."""

import streamlit as st

from owl_core.ui.shell.navigation import TRY_A_TEXT

st.switch_page(TRY_A_TEXT.script, query_params=st.query_params.to_dict())
