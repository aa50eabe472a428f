import re
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import owl_core

MANUAL = Path(__file__).parents[1] / "docs" / "library.md"
NEEDED_TO_ANSWER = {"budoux", "numpy", "onnxruntime", "owl_core", "platformdirs", "safetensors", "tokenizers"}


def test_every_result_in_the_manual_is_exported():
    results = MANUAL.read_text(encoding="utf-8").split("\n## Results\n")[1].split("\n## ")[0]
    named = set(re.findall(r"`([A-Z][a-z]\w+)`", results)) - {"None"}
    assert {"Comparison", "Evaluation"} <= named <= set(owl_core.__all__)
    assert [getattr(owl_core, name).__name__ for name in owl_core.__all__] == owl_core.__all__


def test_a_first_answer_imports_only_what_it_needs(tmp_path):
    """Each further library slows every start: scipy alone doubles the wait."""
    with owl_core.Classifier.open(tmp_path / "shop.owl") as classifier:
        classifier.add(["My card was declined", "Where is my parcel?"], ["payment", "delivery"])
    script = (
        "import sys; before = set(sys.modules); import owl_core;"
        "c = owl_core.Classifier.open(sys.argv[1]); c.predict(['Card refused']); print(*sys.modules.keys() - before);"
        "c = owl_core.Classifier(); c.add(['a'], ['b']); c.predict(['a']); print(*sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script, tmp_path / "shop.owl"], capture_output=True, check=True)
    modules, after_adding = (set(line.split()) for line in output.stdout.decode().splitlines())
    libraries = {name.partition(".")[0] for name in modules} & packages_distributions().keys()
    assert {"numpy", "tokenizers"} <= libraries <= NEEDED_TO_ANSWER
    assert not modules & {"owl_core.sentiment", "owl_core.preparation.masking.addresses"}
    assert "owl_core.classifier" in after_adding
    assert "owl_core.sentiment" not in after_adding
