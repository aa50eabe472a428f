from dataclasses import replace

import pytest

from owl_core.experiments import MODEL_FILE, PACES, TrainSettings, datasets, train


@pytest.fixture(scope="session")
def intents():
    return datasets.builtin()


@pytest.fixture(scope="module", autouse=True)
def few_episodes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(PACES, "quick", replace(PACES["quick"], episodes=25))
        yield


@pytest.fixture(scope="module", params=["context-fast", "paper-fast", "context-bilstm", "paper-bilstm"])
def trained(request, few_episodes, intents, tmp_path_factory):
    """The settings, the outcome and the model file of each matcher on each encoder."""
    matcher, encoder = request.param.split("-")
    settings, folder = TrainSettings(matcher=matcher, encoder=encoder, pace="quick"), tmp_path_factory.mktemp("model")
    return settings, train(intents, settings, folder), folder / MODEL_FILE
