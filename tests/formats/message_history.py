"""The changes that made `format-2-messages.owl.xz`. Never edit them.

The release that wrote the file dropped the complaint from the form, the forwarded mail and the log.
"""

import pandas as pd

FORM = "New enquiry\nFrom: Kim Roe <kim@example.com>\nSubject: Invoice\nMessage: You took the payment two times."
FORWARDED = (
    "Could you look at this?\n\n---------- Forwarded message ---------\nFrom: Kim <kim@example.com>\n"
    "Date: Tue, 4 Mar 2025\nSubject: Order\nTo: Sam <sam@example.com>\n\nMy parcel never came and nobody answers."
)
LOG = "It broke again\n> Login failed: wrong password\n> The account is locked"
THANKS = "Dirty floor. Thanks to all the team for your great help and support."
EXAMPLES = {
    "billing": [FORM, "I was charged twice for one order", "Please refund the second payment"],
    "delivery": [FORWARDED, "Where is my order?", "The courier never came"],
}
WEEK = pd.DataFrame(
    {
        "id": ["01", "02", "03", "04", "05", "06"],
        "text": [
            FORM.replace("You took the payment two times", "My card was billed a second time"),
            FORWARDED.replace("My parcel never came", "The package is a week late"),
            "My order is still not here",
            "Do you sell umbrellas?",
            "The invoice shows the wrong amount",
            "I can't sign in",
        ],
    }
)

CHANGES = [
    lambda c: c.add(
        [text for texts in EXAMPLES.values() for text in texts],
        [label for label, texts in EXAMPLES.items() for _ in texts],
    ),
    lambda c: c.describe_class("cleaning", THANKS),
    lambda c: c.add_counter_examples([FORM.replace("You took the payment two times", "Who won the match?")]),
    lambda c: c.collect([FORWARDED.replace("My parcel never came and nobody answers", "My cat sleeps in the sink")]),
    lambda c: c.add([LOG, "I forgot my password"], ["login"] * 2, proposed=True),
    lambda c: c.keep(WEEK, "Week 1").label([2, 3], ["delivery", None], by="AB"),
    lambda c: c.remove_examples([c.examples("billing")[0].id]),
]
