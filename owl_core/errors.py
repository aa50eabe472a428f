"""The one error that OWL raises on purpose."""


class OwlError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""
