"""What a workspace remembers besides its classes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    encoder: str = "fast"
    """The encoder that made the stored vectors."""
    threshold: float = 0.5
    unknown_share: float | None = None
    """The share of texts that the user expects to have no class, if they have said."""
    encoder_named: bool = False
    """Whether the user chose the encoder. If not, the first examples may."""

    def __post_init__(self) -> None:
        if not isinstance(self.encoder, str) or not 0 <= self.threshold < 1 or not 0 <= (self.unknown_share or 0) <= 1:
            raise ValueError(f"impossible settings: {self}")
