"""Starting a job, choosing among the earlier ones, and following one as it runs. On screen, a job is called a run."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from owl_core.experiments import ReproduceSettings, TrainSettings
from owl_core.experiments.jobs import Job, Kind, Progress, Status
from owl_core.experiments.settings import Baseline, EncoderKind, Settings
from owl_core.ui.components import display
from owl_core.ui.components.feedback import finish, showing_errors
from owl_core.ui.experiments import forms
from owl_core.ui.shell import access
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils import environment
from owl_core.utils.text import counted

_REFRESH = 1.5  # seconds
_STOPPED = {
    "cancelled": "Its work so far is kept, so it can go on from there.",
    "interrupted": "It was stopped from outside, perhaps by a restart or a lack of memory. Its work so far is kept.",
}


def earlier(kind: Kind) -> list[Job]:
    return [] if access.demo_only() else Job.all(kind)


def starter(workspace: Workspace, jobs: list[Job], form: Callable[[EncoderKind], Settings], label: str) -> None:
    """Show the form for a new job, validate it, and start the job on a click. `jobs` are the earlier ones."""
    if access.demo_only():
        display.notice(access.not_in_demo("Starting a run"))
        return
    with showing_errors():
        environment.require("train", "Training")
        baseline = Baseline.of(workspace.classifier)
        data, options = st.columns([2, 3], gap="large")
        with data:
            dataset = forms.dataset(workspace)
        with options:
            settings = form(baseline.encoder)
        if dataset is None:
            return
        settings.split(dataset)
        busy = any(job.is_running for job in jobs)
        if st.button(label, type="primary", disabled=busy, help="One is running already." if busy else None):
            rival = baseline.model if isinstance(settings, TrainSettings) else None
            with st.spinner("Starting…"):
                Job.create(dataset, settings, rival).start()
                finish("Started. It goes on if you leave this page.")


def picker(jobs: list[Job], last: str | None = None) -> Job | None:
    """Let the user pick a job, by default the newest. Return None if they pick the extra option, named `last`."""
    options: dict[str, Job | None] = {f"{len(jobs) - index}. {_title(job)}": job for index, job in enumerate(jobs)}
    if last:
        options[last] = None
    if not jobs:
        return None
    return options[st.selectbox("Run to show", list(options), key=f"run-{hash(tuple(job.folder for job in jobs))}")]


def follow(job: Job, draw: Callable[[Status], None]) -> None:
    """Show a job's progress above the output of `draw`, and refresh both while the job runs."""
    was_running = job.is_running

    @st.fragment(run_every=_REFRESH if was_running else None)
    def panel() -> None:
        with showing_errors():
            status = job.status
            if (status.state == "running") != was_running:
                st.rerun()
            with st.container(horizontal=True, vertical_alignment="center"):
                with st.container():
                    _standing(status, job.progress)
                _controls(job, status)
            draw(status)

    panel()


def _title(job: Job) -> str:
    request, settings = job.request, job.request.settings
    parts = [f"{request.created.astimezone():%d %b %H:%M}", request.data_name]
    if not isinstance(settings, ReproduceSettings):
        parts.append(f"{settings.matcher} matcher, {Path(settings.encoder).name} encoder")
    size = (
        f"k = {settings.k}, n = {settings.n}"
        if isinstance(settings, TrainSettings)
        else counted(settings.runs, "repeat")
    )
    return " · ".join([*parts, size, f"{settings.pace} pace"])


def _standing(status: Status, progress: Progress) -> None:
    match status.state:
        case "running":
            st.progress(progress.share, f"{progress.share:.0%} · {progress.stage} · {_time_left(progress)}")
        case "done":
            display.notice("", "done", lead="✓ Finished")
        case "failed":
            display.notice(status.failure, "error", lead="✕ Failed")
        case stopped:
            display.notice(_STOPPED[stopped], "warning", lead=f"{stopped.capitalize()} at {progress.share:.0%}")


def _time_left(progress: Progress) -> str:
    if progress.seconds_left is None:
        return "working out the time left"
    minutes = round(progress.seconds_left / 60)
    if progress.seconds_left < 60:
        return "under a minute left"
    return f"about {counted(minutes, 'minute') if minutes < 120 else counted(round(minutes / 60), 'hour')} left"


def _controls(job: Job, status: Status) -> None:
    name = job.folder.name  # In each key, so that a click never lands on another job.
    if status.state == "running":
        if st.button("Cancel", icon=":material/stop:", key=f"cancel-{name}"):
            job.cancel()
            st.rerun()
        return
    if status.state != "done" and st.button("Resume", icon=":material/play_arrow:", key=f"resume-{name}"):
        job.start()
        st.rerun()
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{name}"):
        st.write("Its results and its copy of the texts will go for good. A matcher in use stays in its workspace.")
        if st.button("Delete the run", type="primary", key=f"really-delete-{name}"):
            job.delete()
            finish("Deleted the run.")
