import pytest

from owl_core import OwlError
from owl_core.assistant import Assistant


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("URL", "localhost:8080"),
        ("URL", "http://me:secret@localhost/v1"),
        ("URL", "http://localhost/v1?key=secret"),
        ("URL", "http://localhost:secret/v1"),
        ("MODEL", " "),
        ("KEY", "secret\nword"),
        ("TIMEOUT", "soon"),
    ],
)
def test_a_bad_setting_is_refused_without_being_quoted(monkeypatch, variable, value):
    for name, setting in {"URL": "http://localhost/v1", "MODEL": "tiny", variable: value}.items():
        monkeypatch.setenv(f"OWL_ASSISTANT_{name}", setting)
    with pytest.raises(OwlError, match="address must" if variable == "URL" else variable) as refusal:
        Assistant.from_environment()
    assert "secret" not in str(refusal.value)
