"""What all pages share: the server, the password, the menu, the sidebar, and each browser tab's open workspace."""
