"""Files that are kept in a workspace, and people's decisions on their rows."""
