"""This folder is a package, so that its tests can share one browser and one server, which end with the last."""
