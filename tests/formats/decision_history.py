"""The changes that made `format-2-decisions.owl.xz`, in a workspace with several classes a text. Never edit them.

In the release that wrote the file, `note` saved a decision that waited until a later change learned from it.
"""

import time

import pandas as pd

CHARGED, REFUND, LATE = "I was charged twice", "Please refund the payment", "My parcel is late"
BOTH, COURIER = "Late, and billed twice", "The courier never came"
PASSWORD, LOCKED, WRAP = "I forgot my password", "My account is locked", "Can you gift wrap it?"
NOTHING, CAT, BOX = "Nothing.", "My cat sleeps in the sink", "The box was crushed"
WEEK = pd.DataFrame({"text": [NOTHING, NOTHING, BOX, LOCKED, COURIER, CAT, WRAP, "Where is my order?"]})


def make(classifier):
    classifier.add(
        [CHARGED, REFUND, LATE, BOTH, COURIER],
        [["billing"], ["refunds"], ["shipping"], ["shipping", "billing"], ["billing"]],
    )
    classifier.add([PASSWORD, LOCKED], [["login"]] * 2, proposed=True)
    week = classifier.keep(WEEK, "Week 1")
    week.label([0, 1], [["praise"], ["billing"]], by="Ada")  # No example was ever made for "praise".
    week.confirm([2], "shipping", by="Bo")
    week.label([3], [["login"]], by="Bo")
    classifier.rename_class("shipping", "delivery")
    classifier.merge_classes(["refunds"], "billing")
    classifier.add([WRAP], [["gifts"]], proposed=True)
    classifier.undo()
    classifier.threshold = 0.45
    week.label([6], [["billing"]], by="Ada")
    classifier.undo()

    week.note([4], [["billing"]], by="Ada")
    time.sleep(1.1)  # Times are stored in whole seconds.
    classifier.move_examples([each.id for each in classifier.examples(containing=COURIER)], "delivery")
    week.note([5], [None], by="Ada")
    week.note([7], [["delivery", "tracking"]], by="Bo", sampled=True)
