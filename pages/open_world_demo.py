"""A demo of open-world classification in six slides, for a presenter. It never touches the workspace.

The slides are in type large enough for a room, which `show.css` sets.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from statistics import fmean
from typing import get_args

import streamlit as st

from owl_core.discovery.proposals import Proposal
from owl_core.results import Outcome, Prediction
from owl_core.ui.open_world_demo import Answer, Ending, Opening, Week, Weeks, add_the_class, begin, weeks_go_by
from owl_core.ui.shell import layout, navigation
from owl_core.ui.shell.state import fresh_key, remembered, reset
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.environment import ASSETS
from owl_core.utils.text import counted

SHOW = "show"
ROWS, GROUPS = 6, 3


def body(_: Workspace) -> None:
    st.html(ASSETS / "show.css")
    showing = fresh_key(SHOW)  # Reset changes it, so that the step and all results start afresh.
    step: int = st.session_state.get(showing, 0)
    controls(showing, step)
    with st.spinner("Classifying the demo's texts…"):
        opening = remembered("opening", showing, begin)
    if step < len(BEFORE_THE_CLICK):
        BEFORE_THE_CLICK[step](opening)
    elif step == STEPS - 1:
        with st.spinner("Comparing the weeks…"):
            weeks = remembered("weeks", showing, weeks_go_by)
        new_subject(weeks)
    else:
        ending = remembered("ending", showing, lambda: add_the_class(opening))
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


def seen_classes(opening: Opening) -> None:
    sizes = opening.class_sizes
    _headline(
        f"A help desk sorts its tickets into {counted(len(sizes), 'class')}",
        f"OWL and an ordinary closed-world classifier, a logistic regression, get the same {sum(sizes.values())} "
        "model-written examples and the same vectors.",
    )
    _classes(sizes)


def arrival(opening: Opening) -> None:
    unsure = sum(answer.open_world.outcome == "unsure" for answer in opening.rejected)
    doubts = f", and it is unsure of {unsure}" if unsure else ""
    _headline(
        f"{counted(len(opening.stream), 'text')} arrive, and OWL rejects {len(opening.rejected)}",
        f"{len(opening.rejected) - unsure} fit none of its classes{doubts}. "
        "The closed-world classifier has to file every one somewhere.",
    )
    _stream(opening.stream)
    _comparison(opening.stream)


def grouping(opening: Opening) -> None:
    _headline(
        f"The rejected texts form {counted(len(opening.proposals), 'group')}",
        f"Nobody said how many to look for. One click makes “{opening.chosen.name}” a class.",
    )
    _groups(opening.proposals, opening.chosen)


def same_texts(opening: Opening, ending: Ending) -> None:
    _headline(
        f"A new class in {ending.seconds * 1000:,.0f} ms, with no retraining",
        f"The same texts again: {_taken(opening, ending.same)} now go to “{opening.chosen.name}”. "
        "The other classifier must be retrained.",
    )
    _comparison(ending.same, misfiled=True)


def fresh_texts(opening: Opening, ending: Ending) -> None:
    chances = [answer.closed_world.probability for answer in ending.fresh]
    _headline(
        f"Fresh texts, never stored: OWL recognises {_taken(opening, ending.fresh)}",
        f"The closed-world classifier misfiles all {len(chances)}. "
        f"It is {fmean(chances):.0%} sure on average, and up to {max(chances):.0%}.",
    )
    _comparison(ending.fresh, misfiled=True)


def new_subject(story: Weeks) -> None:
    subject, last = story.subject, story.weeks[-1]
    hidden = f"Other classes had taken {story.misfiled} of its texts. " if story.misfiled else ""
    _headline(
        f"Weeks go by, and in week {len(story.weeks)} the report flags “{subject.name}”",
        f"{hidden}Made a class, it gets {story.accepted} of that week’s {counted(len(last.texts), 'ticket')}.",
    )
    st.html(f'<div class="owl-weeks">{"".join(_week(*each) for each in enumerate(story.weeks, 1))}</div>')
    _groups([], subject)


def _week(number: int, week: Week) -> str:
    if week.new:
        tone, verdict = "new", f"New: {', '.join(proposal.name for proposal in week.new)}"
    else:
        tone, verdict = "usual", "Nothing to compare with" if week.new is None else "Nothing is new"
    return (
        f'<div class="{tone}" style="--turn: {number}"><data>Week {number}, {counted(len(week.texts), "ticket")}</data>'
        f"<b>{escape(verdict)}</b></div>"
    )


def _taken(opening: Opening, answers: list[Answer]) -> str:
    return f"{sum(answer.open_world.label == opening.chosen.name for answer in answers)} of {len(answers)}"


def _headline(title: str, detail: str) -> None:
    st.html(f'<div class="owl-headline" role="status"><h2>{escape(title)}</h2><p>{escape(detail)}</p></div>')


def _classes(names: Iterable[str]) -> None:
    st.html(f'<div class="owl-classes">{"".join(f"<span>{escape(name)}</span>" for name in names)}</div>')


def _stream(answers: Sequence[Answer]) -> None:
    """Show a mark for each text, one after another, and a legend with the number of texts of each outcome."""
    marks = (f'<i class="{each.open_world.outcome}" style="--turn: {turn}"></i>' for turn, each in enumerate(answers))
    counts = Counter(each.open_world.outcome for each in answers)
    legend = (f'<span><i class="{outcome}"></i>{counts[outcome]} {outcome}</span>' for outcome in get_args(Outcome))
    st.html(
        f'<div class="owl-stream" aria-hidden="true">{"".join(marks)}</div>'
        f'<div class="owl-stream legend">One mark for each text: {"".join(legend)}</div>'
    )


def _comparison(answers: Sequence[Answer], *, misfiled: bool = False) -> None:
    """Show the first few texts with both answers. With `misfiled`, mark the closed-world answers as wrong."""
    rival_tone = "misfiled" if misfiled else "forced"
    rows = (
        f'<tr style="--turn: {turn}"><td>{escape(answer.text)}</td>'
        f"{_cell(answer.open_world, answer.open_world.outcome)}{_cell(answer.closed_world, rival_tone)}</tr>"
        for turn, answer in enumerate(answers[:ROWS])
    )
    st.html(
        f'<table class="owl-comparison"><tr><th>The first {min(ROWS, len(answers))} of {len(answers)}</th>'
        f"<th>OWL</th><th>Closed-world classifier</th></tr>{''.join(rows)}</table>"
    )


def _groups(proposals: Sequence[Proposal], chosen: Proposal) -> None:
    shown = [chosen, *(proposal for proposal in proposals if proposal is not chosen)][:GROUPS]
    st.html(f'<div class="owl-groups">{"".join(map(_group, shown))}</div>')


def _group(proposal: Proposal) -> str:
    typical = "".join(f"<p>{escape(text)}</p>" for text in proposal.typical)
    return f"<div><b>{escape(proposal.name)}</b><data>{counted(len(proposal.indices), 'text')}</data>{typical}</div>"


def _cell(prediction: Prediction, tone: str) -> str:
    if prediction.label is None:
        return f'<td class="{tone}">{prediction.outcome.capitalize()}</td>'
    return f'<td class="{tone}">{escape(prediction.label)} <data>{prediction.probability:.0%}</data></td>'


BEFORE_THE_CLICK = (seen_classes, arrival, grouping)
AFTER_THE_CLICK = (same_texts, fresh_texts)
STEPS = len(BEFORE_THE_CLICK) + len(AFTER_THE_CLICK) + 1

layout.show(navigation.OPEN_WORLD_DEMO, body, needs_classes=False)
