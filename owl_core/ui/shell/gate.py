"""What a tab must pass before a page draws anything else."""

import streamlit as st

from owl_core.errors import OwlError
from owl_core.ui.components import display
from owl_core.ui.shell import access

_ADMITTED = "admitted"


def admits() -> bool:
    """Return whether the page may be drawn. If not, draw the password form or the refusal in its place."""
    try:
        # The address is the server's own, so this holds however the server was started. None is every interface.
        rules = access.Access(st.get_option("server.address") or "", access.password(), access.demo_only())
    except OwlError as error:
        st.title("This workbench is closed", anchor=False)
        display.notice(str(error), "error")
        return False
    if rules.password is None or st.session_state.get(_ADMITTED):
        return True
    _ask(rules)
    return False


def _ask(rules: access.Access) -> None:
    with st.container(horizontal_alignment="center"), st.container(width=420):
        st.title("OWL workbench", anchor=False)
        st.caption("Whoever shared this workbench with you has its password.")
        with st.form("gate", border=False):
            guess = st.text_input("Password", type="password", autocomplete="current-password")
            if not st.form_submit_button("Open the workbench", type="primary"):
                return
        if rules.accepts(guess):
            st.session_state[_ADMITTED] = True
            st.rerun()
        display.notice("That is not the password. Try again.", "error")
