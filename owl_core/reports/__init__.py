"""How much of each class there is, what is new, and what a change did."""
