"""The pages, grouped by what the user is doing. A new page is a script in `pages/` and an entry here."""

from dataclasses import dataclass

import streamlit as st

from owl_core.ui.components import display, kept
from owl_core.ui.shell import workspace


@dataclass(frozen=True, slots=True)
class Page:
    script: str
    title: str
    icon: str
    purpose: str

    def link(self, label: str | None = None, icon: str | None = None) -> None:
        """Draw a link to this page. Its URL names the workspace, so that it also works in a new browser tab."""
        symbol = f":material/{icon or self.icon}:"
        st.page_link(self.script, label=label or self.title, icon=symbol, query_params=workspace.query())


TRY_A_TEXT = Page(
    "pages/try_a_text.py", "Try a text", "chat", "Which of your classes does a text belong to, if any, and why?"
)
CLASSIFY_A_FILE = Page(
    "pages/classify_a_file.py",
    "Classify a file",
    "table_view",
    "Which rows of a file fit your classes, and which don't?",
)
REPORT = Page("pages/report.py", "Report", "summarize", "What are the texts about, is that changing, and what is new?")
CLASSES = Page(
    "pages/classes.py",
    "Classes",
    "category",
    "Add, change or remove classes. Each change takes effect in about a second.",
)
OPEN_WORLD_DEMO = Page(
    "pages/open_world_demo.py",
    "Open-world demo",
    "co_present",
    "What happens when a new kind of text turns up? All is computed live, apart from your workspace.",
)
REVIEW = Page("pages/review.py", "Review", "rate_review", "Which classes are missing, and which answers are wrong?")
CHECK = Page("pages/check.py", "Check", "fact_check", "Which classes are weak, and how often is OWL right?")
META_TRAINING = Page(
    "pages/meta_training.py",
    "Meta-training",
    "model_training",
    "Would a matcher trained on your own classes do better?",
)
SWEEPS = Page("pages/sweeps.py", "Sweeps", "grid_on", "Which k and n make the best matcher?")
PAPER_RESULTS = Page(
    "pages/paper_results.py",
    "Paper results",
    "article",
    "Do the findings of the L2AC paper, on which OWL builds, hold?",
)
NEW_VARIABLE = Page(
    "pages/new_variable.py",
    "New variable",
    "add_column_right",
    "Your new rows have a column that the old ones lack. Does it give better predictions?",
)

GROUPS = {
    "Classify": [TRY_A_TEXT, CLASSIFY_A_FILE, REPORT],
    "Teach": [CLASSES, REVIEW, CHECK],
    "Tables": [NEW_VARIABLE],
    "Show": [OPEN_WORLD_DEMO],
    "Experiment": [META_TRAINING, SWEEPS, PAPER_RESULTS],
}

_HIDDEN = "welcome-hidden"
_STEPS = [
    ("Bring an export", CLASSIFY_A_FILE, "upload a file of texts, and keep it. It needs no labels."),
    ("Name the classes", REVIEW, "accept, rename or merge the classes that OWL proposes."),
    ("Check the answers", REVIEW, "check the rows that OWL asks about. The others improve as you go."),
    ("Report", REPORT, "download a report on how much of each class there is, and what is new."),
]


def menu() -> None:
    with st.container(key="menu", gap="xsmall"):
        for group, pages in GROUPS.items():
            st.caption(group)
            for page in pages:
                page.link()


def where_to_begin(opened: workspace.Workspace) -> None:
    """Show the steps of the analyst's routine, each a link to its page, and say which is next in this workspace."""
    # The outer container is always there, or hiding the strip would shift the page's elements and reset them.
    with st.container():
        if st.session_state.get(_HIDDEN):
            return
        file = kept.current(opened)
        done = [bool(file), bool(opened.classifier.classes), bool(file and file.decisions), False]
        has_frame = 0 in opened.classifier.class_sizes.values() or bool(opened.classifier.descriptions)
        with st.container(key="welcome", gap=None):
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                st.markdown("**Where to begin**", width="content")
                CLASSES.link("Bring a frame", "check_circle" if has_frame else "list_alt")
                for number, ((label, page, _), is_done) in enumerate(zip(_STEPS, done, strict=True), start=1):
                    page.link(label, "check_circle" if is_done else f"counter_{number}")
                st.space("stretch")
                st.button("Hide", type="tertiary", on_click=st.session_state.update, args=({_HIDDEN: True},))
            *_, advice = _STEPS[done.index(False)]
            offer = "" if opened.classifier.classes else " If you have a list of classes, bring that code frame first."
            display.note(f"Next, {advice}{offer}")
