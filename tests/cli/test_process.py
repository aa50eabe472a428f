"""What only a real process can show."""

import subprocess
import sys


def test_classifying_imports_no_heavy_library(workspace):
    command = [sys.executable, "-X", "importtime", "-m", "owl_core", "predict", workspace, "texts.csv"]
    log = subprocess.run(command, capture_output=True, check=True, encoding="utf-8", errors="replace").stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"nltk", "onnx", "sklearn", "streamlit", "torch"}


def test_a_closed_pipe_ends_the_command_quietly(workspace):
    command = [sys.executable, "-m", "owl_core", "classes", workspace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
