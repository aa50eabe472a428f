"""The whole idea in five steps, for a presenter. It never touches the workspace."""

from owl_core.ui.shell import layout, navigation
from owl_core.ui.show.player import play

layout.show(navigation.OPEN_WORLD_DEMO, lambda _: play(), needs_classes=False)
