"""What a workspace remembers besides its classes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    encoder: str = "fast"
    """The encoder that made the stored vectors."""
    threshold: float = 0.5
