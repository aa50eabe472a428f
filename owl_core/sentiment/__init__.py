"""Whether a text praises or faults each of its classes.

There are two stages. `Clauses.of` runs the networks, and depends only on the texts and the encoder, so its result can
be stored. `SentimentModel` is cheap, and depends on the classes and on the sentiments that people have checked.
"""

from owl_core.sentiment.clauses import Clauses
from owl_core.sentiment.model import HeldOut, SentimentModel, clear_caches
from owl_core.sentiment.network import DOWNLOAD_SIZE, is_downloaded, load_network

__all__ = ["DOWNLOAD_SIZE", "Clauses", "HeldOut", "SentimentModel", "clear_caches", "is_downloaded", "load_network"]
