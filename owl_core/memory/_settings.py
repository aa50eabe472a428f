"""What a workspace remembers besides its classes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    encoder: str = "fast"
    """The encoder that made the stored vectors."""
    threshold: float = 0.5
    unknown_share: float | None = None
    """The share of texts that the user expects to have no class, if they have said."""

    def __post_init__(self) -> None:
        if not isinstance(self.encoder, str) or not 0 <= self.threshold < 1 or not 0 <= (self.unknown_share or 0) <= 1:
            raise ValueError(f"impossible settings: {self}")
