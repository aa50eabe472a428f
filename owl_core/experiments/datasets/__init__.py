"""Where the labelled texts of an experiment come from: files, a workspace, the built-in set, or a public one."""

from owl_core.experiments.datasets.local import BUILTIN_FILE, builtin, from_classifier, from_files, from_rows
from owl_core.experiments.datasets.public import PUBLIC, PublicSet, Source

__all__ = ["BUILTIN_FILE", "PUBLIC", "PublicSet", "Source", "builtin", "from_classifier", "from_files", "from_rows"]
