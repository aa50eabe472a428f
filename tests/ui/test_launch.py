import json
import subprocess
import sys

from owl_core._assets import WORKBENCH

# What Streamlit would serve with, after it has read its settings in the usual way.
REPORT_SETTINGS = """
import json
from streamlit import config
from streamlit.web import bootstrap
names = ["server.address", "server.allowedHosts", "browser.gatherUsageStats"]
bootstrap.run = lambda *arguments, **options: print(json.dumps([config.get_option(name) for name in names]))
"""


def settings_of(start, folder):
    run = subprocess.run([sys.executable, "-c", REPORT_SETTINGS + start], cwd=folder, capture_output=True, check=True)
    return json.loads(run.stdout)


def test_both_ways_to_start_stay_on_loopback_and_send_no_statistics(tmp_path):
    private = ["127.0.0.1", ["127.0.0.1", "localhost"], False]
    assert settings_of("from owl_core.ui.launch import launch; launch(None, None)", tmp_path) == private
    assert settings_of("from streamlit.web.cli import main; main(['run', 'app.py'])", WORKBENCH) == private
