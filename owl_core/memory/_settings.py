"""What a workspace remembers besides its classes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    encoder: str = "fast"
    """The encoder that made the stored vectors."""
    threshold: float = 0.5

    def __post_init__(self) -> None:
        if not isinstance(self.encoder, str) or not 0 <= self.threshold < 1:
            raise ValueError(f"impossible settings: {self}")
