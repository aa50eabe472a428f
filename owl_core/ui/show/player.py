"""Stepping through the demo's slides."""

import streamlit as st

from owl_core.ui.shell.state import fresh_key, remembered, reset
from owl_core.ui.show import slides, story
from owl_core.utils.environment import ASSETS

_SHOW = "show"
_BEFORE_THE_CLICK = (slides.seen_classes, slides.arrival, slides.grouping)
_AFTER_THE_CLICK = (slides.same_texts, slides.fresh_texts)
_STEPS = len(_BEFORE_THE_CLICK) + len(_AFTER_THE_CLICK)


def play() -> None:
    st.html(ASSETS / "show.css")
    showing = fresh_key(_SHOW)  # Reset changes it, so that the step and all results start afresh.
    step: int = st.session_state.get(showing, 0)
    _controls(showing, step)
    with st.spinner("Classifying the demo's texts…"):
        opening = remembered("opening", showing, story.begin)
    if step < len(_BEFORE_THE_CLICK):
        _BEFORE_THE_CLICK[step](opening)
    else:
        ending = remembered("ending", showing, lambda: story.accept(opening))
        _AFTER_THE_CLICK[step - len(_BEFORE_THE_CLICK)](opening, ending)


def _controls(showing: str, step: int) -> None:
    def go_to(target: int) -> None:
        st.session_state[showing] = target

    forward = "Accept the group" if step == len(_BEFORE_THE_CLICK) - 1 else "Next"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Back", on_click=go_to, args=(step - 1,), disabled=step == 0, shortcut="Left")
        st.button(
            forward,
            key="forward",
            on_click=go_to,
            args=(step + 1,),
            disabled=step == _STEPS - 1,
            shortcut="Right",
            type="primary",
            width=220,
        )
        st.button("Reset", on_click=reset, args=(_SHOW,))
        st.caption(f"Step {step + 1} of {_STEPS}", width="content")
