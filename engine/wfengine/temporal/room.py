"""Keeps a run's log small enough to be handed from one execution to the next."""

import zlib

from wfengine.running.entries import Json
from wfengine.temporal import wire

# Compressed. The rest of a payload is for questions, answers and failures.
FOR_OUTPUTS, FOR_REPORTS = 1_500_000, 200_000


class Room:
    def __init__(self, size: int, kept: Json) -> None:
        self._compressor = zlib.compressobj(1)
        self._left = size - _added_size(self._compressor, kept)

    def take(self, value: Json) -> bool:
        """A value that does not fit takes none, so that smaller ones beside it are kept."""
        compressor = self._compressor.copy()
        if (size := _added_size(compressor, value)) > self._left:
            return False
        self._compressor, self._left = compressor, self._left - size
        return True


def _added_size(compressor: "zlib._Compress", value: Json) -> int:
    return len(compressor.compress(wire.encode(value)) + compressor.flush(zlib.Z_SYNC_FLUSH))
