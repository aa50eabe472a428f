"""A demo of open-world classification in six slides, for a presenter. It never touches the workspace."""

import streamlit as st

from owl_core.ui.open_world_demo import slides, story
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.state import fresh_key, remembered, reset
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.environment import ASSETS

SHOW = "show"
BEFORE_THE_CLICK = (slides.seen_classes, slides.arrival, slides.grouping)
AFTER_THE_CLICK = (slides.same_texts, slides.fresh_texts)
STEPS = len(BEFORE_THE_CLICK) + len(AFTER_THE_CLICK) + 1


def body(_: Workspace) -> None:
    st.html(ASSETS / "show.css")
    showing = fresh_key(SHOW)  # Reset changes it, so that the step and all results start afresh.
    step: int = st.session_state.get(showing, 0)
    controls(showing, step)
    with st.spinner("Classifying the demo's texts…"):
        opening = remembered("opening", showing, story.begin)
    if step < len(BEFORE_THE_CLICK):
        BEFORE_THE_CLICK[step](opening)
    elif step == STEPS - 1:
        with st.spinner("Comparing the weeks…"):
            weeks = remembered("weeks", showing, story.weeks_go_by)
        slides.new_subject(weeks)
    else:
        ending = remembered("ending", showing, lambda: story.add_the_class(opening))
        AFTER_THE_CLICK[step - len(BEFORE_THE_CLICK)](opening, ending)


def controls(showing: str, step: int) -> None:
    def go_to(target: int) -> None:
        st.session_state[showing] = target

    forward = "Accept the group" if step == len(BEFORE_THE_CLICK) - 1 else "Next"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Back", on_click=go_to, args=(step - 1,), disabled=step == 0, shortcut="Left")
        st.button(
            forward,
            key="forward",
            on_click=go_to,
            args=(step + 1,),
            disabled=step == STEPS - 1,
            shortcut="Right",
            type="primary",
            width=220,
        )
        st.button("Reset", on_click=reset, args=(SHOW,))
        st.caption(f"Step {step + 1} of {STEPS}", width="content")


layout.show(navigation.OPEN_WORLD_DEMO, body, needs_classes=False)
