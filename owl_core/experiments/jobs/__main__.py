"""`python -m owl_core.experiments.jobs FOLDER` runs the job in that folder."""

import os
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from owl_core.experiments.jobs.records import LOCK
from owl_core.experiments.jobs.worker import work

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    try:
        with FileLock(folder / LOCK, timeout=2):  # A reader holds it for an instant.
            if sys.platform != "win32":  # There, the priority is set when the process is made.
                os.nice(5)
            work(folder)
            # A cancelled experiment is still going in its thread. It is built to be killed at any point.
            os._exit(0)
    except Timeout:
        sys.exit("This job is running already.")
