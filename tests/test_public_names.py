import re
import subprocess
import sys
from pathlib import Path

import owl_core

MANUAL = Path(__file__).parents[1] / "docs" / "library.md"


def test_every_result_in_the_manual_is_exported():
    results = MANUAL.read_text(encoding="utf-8").split("\n## Results\n")[1].split("\n## ")[0]
    named = set(re.findall(r"`([A-Z][a-z]\w+)`", results)) - {"None"}
    assert {"Comparison", "Evaluation"} <= named <= set(owl_core.__all__)
    assert [getattr(owl_core, name).__name__ for name in owl_core.__all__] == owl_core.__all__


def test_importing_owl_does_not_load_pandas():
    subprocess.run([sys.executable, "-c", "import sys, owl_core; assert 'pandas' not in sys.modules"], check=True)
