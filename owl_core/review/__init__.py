"""The analyst's loop: why a text was rejected, what the rejected have in common, and how sound the classes are."""
