"""The OWL workbench. Start it with `owl app`, or with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from owl_core.ui.components import downloads
from owl_core.ui.shell import launch
from owl_core.ui.shell.access import Gate
from owl_core.ui.shell.navigation import TRY_A_TEXT

if __name__ == "__main__":  # A visit to the home page.
    st.switch_page(TRY_A_TEXT.script, query_params=st.query_params.to_dict())
else:  # Streamlit finds the `st.App`, and so imports this file once before it serves anything.
    app = st.App(__file__, routes=[downloads.ROUTE], middleware=[Middleware(Gate)])
    launch.open_browser()
