"""What surrounds every page: access, the menu, the sidebar, and which workspace a tab is on."""
