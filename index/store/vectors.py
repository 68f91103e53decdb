"""How the catalog stores a vector: as 16-bit floats, which rank as well as 32 in half the room."""

from collections.abc import Sequence

import numpy as np

from index.embedding.engines import Vectors


def pack_vector(vector: Vectors) -> bytes:
    return vector.astype(np.float16).tobytes()


def unpack_vectors(stored: Sequence[bytes]) -> Vectors:
    """Return one or more stored vectors as the rows of a matrix."""
    return np.frombuffer(b"".join(stored), np.float16).reshape(len(stored), -1).astype(np.float32)


def halve_floats(stored: bytes) -> bytes:
    """Convert a vector from the 32-bit floats of catalog formats 1 to 3."""
    return pack_vector(np.frombuffer(stored, np.float32))
