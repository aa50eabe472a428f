"""The tab that shows the health check: each class's recall, and the findings with their remedies."""

import pandas as pd
import streamlit as st

from owl_core.charts import recall_bars
from owl_core.classifier import Classifier
from owl_core.evaluation.health import Health
from owl_core.ui.check import remedies
from owl_core.ui.components import display, undo
from owl_core.ui.components.feedback import progress_bar
from owl_core.ui.shell.workspace import Workspace

BARS = 20


def show(workspace: Workspace) -> None:
    classifier = workspace.classifier
    health = display.on_request(
        "health", workspace.version, lambda: check(classifier), button="Check the classes", slow=workspace.is_large
    )
    if health is None:
        undo.last_change(classifier)
        return
    display.notice(health.summary, "warning" if health.findings or health.unchecked else "done")
    undo.last_change(classifier)
    left, right = st.columns(2, gap="large")
    with left:
        recall(health)
    with right:
        remedies.confusions(classifier, health.confusions)
    with left if health.confusions else right:  # Side by side, so that neither kind of finding buries the other.
        findings(classifier, health)


def check(classifier: Classifier) -> Health:
    with progress_bar("Leaving each example out in turn") as progress:
        progress(0, 1)
        return classifier.health(progress=progress)


def recall(health: Health) -> None:
    st.subheader("Recall of each class", anchor=False)
    st.caption("The share of a class's examples that find their way back when each is left out. Weakest first.")
    display.chart(recall_bars(health, BARS), "Recall of each class")
    if len(health.classes) > BARS:
        with st.expander(f"All {len(health.classes):,} classes"):
            rows = [(each.label, each.examples, each.recall) for each in health.classes]
            table = pd.DataFrame(rows, columns=["Class", "Examples", "Recall"]).round(2)  # The column would round down.
            share = st.column_config.NumberColumn(format="percent", step=0.01)
            display.paged_table(table, "recall", column_config={"Recall": share})


def findings(classifier: Classifier, health: Health) -> None:
    if not health.findings and health.unchecked:
        st.subheader("Nothing found in the sample", anchor=False)
        st.write(f"A wrong label may still be among the {health.unchecked:,} examples that were not checked.")
    elif not health.findings:
        st.subheader("Nothing to mend", anchor=False)
        fault = "seems to lack a label" if classifier.multi_label else "sits in two classes"
        st.write(
            f"No example looks mislabelled or {fault}, no two classes are often confused, and each has "
            "enough examples. Look again after you add some."
        )
        st.caption("Next, measure under *Evaluate* how well unknown texts are rejected.")
    remedies.duplicates(classifier, health.duplicates)
    remedies.suspects(classifier, health.suspects)
    remedies.wrong_labels(classifier, health.wrong_labels)
    remedies.missing_labels(classifier, health.missing_labels)
    remedies.thin_classes(classifier, health.needing_examples)
