"""The changes that made `format-1-mail.owl.xz`, with statistics kept from four examples on. Never edit them."""

import numpy as np

from owl_core.encoders import BiLSTM
from owl_core.matchers import PaperMatcher
from owl_core.model import Model

SIGNATURE = "\n\n-- \nDana Whitfield\nPurchasing, Brightwater Ltd\n+44 20 7946 0123"
LATE = [
    "Hi team,\n\nMy parcel has not arrived yet." + SIGNATURE,
    "<p>The courier <b>never came</b> to my door.</p>",
    "Where is my order? https://example.com/track/88",
]
CHARGED = [
    "[#48213] I was charged twice for one order",
    "Please refund the second payment.\n\nOn Mon, 3 Mar 2025 at 09:12, Shop <shop@example.com> wrote:\n> It shipped.",
]
PLAIN = ["I forgot my password", "The login page refuses my password"]
NO_CLASS = "Who won the football match?" + SIGNATURE
WAITING = "<div>My cat sleeps in the sink</div>"
HOURS = "When the shop is open, see https://example.com/hours"


def bilstm_model():
    """An untrained BiLSTM with the paper's matcher, small enough to keep in a file."""
    words = "my parcel order courier charged twice refund payment password dana p b"

    def waves(*shape):
        return np.sin(np.arange(1, 1 + np.prod(shape)) ** 2).reshape(shape).astype(np.float32)

    shapes = {"weight_ih_l0": (16, 6), "weight_hh_l0": (16, 4), "bias_ih_l0": (16,), "bias_hh_l0": (16,)}
    tensors = {f"lstm.{way}.{name}": waves(*shapes[name]) for way in ("forwards", "backwards") for name in shapes}
    tensors |= {"embedding": waves(13, 6), "words": np.frombuffer(words.replace(" ", "\n").encode(), np.uint8)}
    encoder = BiLSTM(tensors)
    weights = {"abssub.weight": waves(5, 8), "bias": waves(5), "score.weight": waves(1, 5), "score.bias": waves(1)}
    return Model(encoder, PaperMatcher(1, weights, encoder.full_scale), "A tiny BiLSTM").to_bytes()


CHANGES = [
    lambda c: c.add([*LATE[:2], *CHARGED], ["delivery"] * 2 + ["billing"] * 2),
    lambda c: c.describe_class("hours", HOURS),
    lambda c: c.collect([WAITING]),
    lambda c: c.use_encoder("multilingual"),
    lambda c: c.add_counter_examples([NO_CLASS]),
    lambda c: c.use_model(bilstm_model()),
    lambda c: c.add(LATE[2:], ["delivery"]),
    lambda c: c.use_encoder("fast"),
    lambda c: c.add(PLAIN, ["login"] * 2),
    lambda c: c.remove_examples([c.examples("delivery")[1].id]),
]
