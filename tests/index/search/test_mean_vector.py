import numpy as np
import pytest

from index.search.mean_vector import MeanVector
from tests.documents import Given, page


@pytest.mark.parametrize("code", [False, True])
def test_the_centre_is_that_of_the_first_hashes_whether_they_are_rare_or_common(
    index, sync, monkeypatch, code
):
    monkeypatch.setattr("index.search.mean_vector._SAMPLE", 3)
    files = [page(f"f{n}.py", f"x = {n}", kind="code") for n in range(4)]
    sync(Given(*files, *(page(f"Page {n}", f"Text {n}") for n in range(12))))
    rows = index.catalog.all("SELECT hash, code, vector FROM chunks JOIN vectors USING (hash)")
    first = [np.frombuffer(vector, np.float32) for _, own, vector in sorted(rows) if own == code]
    centre = MeanVector(index.catalog, index.embedder.name, code).vector()
    assert np.array_equal(centre, np.mean(first[:3], axis=0))
