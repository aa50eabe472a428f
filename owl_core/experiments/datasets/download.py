"""Fetching a file whose contents are known in advance."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPException
from urllib.request import urlopen

from owl_core.errors import OwlError

_CHUNK_BYTES = 1 << 16
_PATIENCE_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Source:
    url: str
    size: int
    """In bytes."""
    sha256: str

    def chunks(self) -> Iterator[bytes]:
        """Yield the file piece by piece. Use none of it before the end, which is where a wrong file raises."""
        digest, received = hashlib.sha256(), 0
        try:
            with urlopen(self.url, timeout=_PATIENCE_SECONDS) as response:
                while received <= self.size and (chunk := response.read(_CHUNK_BYTES)):
                    digest.update(chunk)
                    received += len(chunk)
                    yield chunk
        except (OSError, HTTPException) as error:
            raise OwlError(
                f"{self.url} can't be downloaded: {getattr(error, 'reason', error)}. "
                "Check the connection and try again, or use the built-in set, which needs none."
            ) from error
        if digest.hexdigest() != self.sha256:
            raise OwlError(
                f"The download of {self.url} has the wrong checksum, so it was not kept. "
                "It was cut short or changed on the way. Try again, on another network if you can."
            )
