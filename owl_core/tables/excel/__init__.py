"""Reading a sheet as its owner sees it, and writing one that shows every cell as it was."""
