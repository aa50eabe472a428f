"""A real scheduler and real workers, each a process of its own that listens on loopback only."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

from distributed import Client

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found


class Cluster(ExitStack):
    eventually = staticmethod(eventually)

    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, {}

    def start_scheduler(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        self.address = json.loads(eventually(lambda: file.exists() and file.read_text()))["address"]
        self.client = self.enter_context(Client(self.address, set_as_default=False))

    def start_worker(self):
        """It has two threads, which share torch's seed, and a folder in which no relative path of ours is found."""
        known = set(self.client.nthreads())
        options = ["--no-nanny", "--nthreads", "2", "--memory-limit", "0", "--local-directory", self.folder]
        process = self._start("worker", self.address, *options)
        [address] = eventually(lambda: set(self.client.nthreads()) - known)
        self.workers[address] = process
        return address

    def kill(self, address):
        self.workers.pop(address).kill()
        eventually(lambda: address not in self.client.nthreads())

    def _start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *options]
        process = self.enter_context(subprocess.Popen(command, cwd=self.folder))
        self.callback(process.kill)
        return process
