"""Which test files `--quick` runs. They need no browser, no torch, and only the default encoder."""

from pathlib import Path

TESTS = Path(__file__).parent

# Folders that are slow or need more than that. Of each, only the files named here run.
SAMPLES = {
    "assistant": ["test_settings.py"],
    "browser": [],
    "cluster": ["test_refusals.py"],
    "encoders": ["test_files.py"],
    "experiments": ["test_local_datasets.py", "test_splits.py"],
    "reporting": ["test_spot_checked.py"],
    "sentiment": ["test_loading.py"],
    "training": [],
    "ui": ["test_delivery.py", "test_gate.py", "test_report_page.py"],
}
# The files that are left out elsewhere, by what they need.
LEFT_OUT = {
    "torch, or other encoders": ["cli/test_experiments.py", "test_llama_cpp.py", "workspace/test_switching_back.py"],
    "the sentiment model": ["cli/test_sentiment_switch.py", "server/test_sentiment_answers.py"],
    "other processes, or POSIX calls": [
        "cli/test_process.py",
        "cli/test_streaming.py",
        "formats/test_migration.py",
        "promises/test_mishaps.py",
        "server/test_load.py",
        "tables/test_limits.py",
        "test_docs.py",
        "test_installing.py",
        "test_limits.py",
        "test_packaging.py",
    ],
    "time": [
        "charts/test_study_charts.py",
        "cli/test_kept_files.py",
        "cli/test_loop.py",
        "cli/test_settings.py",
        "cli/test_several_classes_in_files.py",
        "cli/test_variable.py",
        "decision/test_floods.py",
        "discovery/test_emerging.py",
        "evaluation/test_health.py",
        "evaluation/test_precision.py",
        "review/test_comparison.py",
        "review/test_kept_files.py",
        "server/test_following.py",
        "test_sklearn.py",
        "variables/test_incorporate.py",
        "variables/test_study.py",
        "workspace/test_large.py",
        "workspace/test_stateful.py",
    ],
}
SAMPLE_FILES = {TESTS / folder / name for folder, names in SAMPLES.items() for name in names}
LEFT_OUT_FILES = {TESTS / name for names in LEFT_OUT.values() for name in names}


def is_left_out(path):
    """Tell whether the quick tier passes over a file or a folder."""
    if path.parent.name in SAMPLES:
        return path not in SAMPLE_FILES
    return path in LEFT_OUT_FILES or SAMPLES.get(path.name) == []
