import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from optimistree.engine.kernels.cache import CACHE_VARIABLE
from optimistree.engine.networks import store

COUNT = store.FEWEST_BYTES // 4 + 1


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache" / "prepared-networks"


def fetch(number, made):
    def make():
        made.append(number)
        return "name", np.ones(3, np.float32), np.full(COUNT, number, np.float32)

    time.sleep(0.02)  # files' times are coarse
    name, small, large = store.stored((number,), make)
    assert (name, small.tolist(), large.shape) == ("name", [1, 1, 1], (COUNT,))
    assert (large == number).all()
    return large


def files_in(folder):
    return [path for path in folder.iterdir() if path.is_file()]


def test_arrays_are_made_once_and_mapped_at_a_cache_line():
    made = []
    with ThreadPoolExecutor(3) as threads:
        arrays = list(threads.map(fetch, [7] * 3, [made] * 3))
    assert made == [7]
    assert all(not each.flags.writeable and each.ctypes.data % 64 == 0 for each in arrays)


@pytest.mark.parametrize("kept", [0, 20, 4 * COUNT])
def test_a_file_that_was_cut_short_is_made_again(kept, folder):
    fetch(1, made := [])
    os.truncate(*files_in(folder), kept)
    fetch(1, made)
    fetch(1, made)
    assert made == [1, 1]


def test_the_file_unused_for_longest_makes_room(folder, monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 10 * COUNT)
    made = []
    for number in 1, 2, 1, 3, 1, 2:
        fetch(number, made)
    assert made == [1, 2, 3, 2]
    assert len(files_in(folder)) == 2


def test_it_works_without_a_cache_folder(folder):
    folder.parent.write_text("a file is in the way")
    fetch(1, made := [])
    assert made == [1]
