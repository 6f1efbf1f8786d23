import hashlib
import os
from pathlib import Path

import pytest

from optimistree.engine.kernels.cache import CACHE_VARIABLE
from optimistree.engine.loop.shared_files import SharedFile
from optimistree.workers.ray import file_cache
from optimistree.workers.ray.file_cache import Draft, find


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    return tmp_path / "files"


def shared(content, path="elsewhere/net.bin.gz"):
    return SharedFile(hashlib.sha256(content).hexdigest(), Path(path))


def receive(content, *keep, path="elsewhere/net.bin.gz"):
    draft = Draft(file := shared(content, path), len(content), (file, *keep))
    draft.add(content)
    assert find(file) is None
    return draft.finish()


def test_only_the_right_contents_count_at_either_place(tmp_path):
    (own := tmp_path / "net.bin.gz").write_bytes(b"older")
    copy = receive(b"newer", path=own)
    assert find(shared(b"newer", own)) == copy
    assert find(shared(b"older", own)) == own
    copy.write_bytes(b"damaged")
    assert find(shared(b"newer", own)) is None


@pytest.mark.parametrize(
    ("name", "ending"),
    [("a/b.v2.bin.gz", ".bin.gz"), ("../..", ""), ("my net.txt", ".txt"), ("a.b c", "")],
)
def test_a_copy_is_named_by_its_digest_and_a_plain_ending(folder, name, ending):
    assert receive(b"x", path=name) == folder / (shared(b"x").digest + ending)


def test_a_digest_cannot_be_a_path():
    with pytest.raises(ValueError, match="not a SHA-256"):
        Draft(SharedFile("../" + "0" * 64, Path("net")), 1, ())


def test_the_least_recently_used_go_first_but_not_the_problems_own(folder, monkeypatch):
    monkeypatch.setattr(file_cache, "CACHE_BYTES", 4)
    for age, content in enumerate([b"a", b"b", b"c", b"d"]):
        os.utime(receive(content), (age, age))
    (folder / "draft-abandoned").touch()
    os.utime(folder / "draft-abandoned", (9, 9))
    find(shared(b"b"))
    receive(b"e", shared(b"a"))
    assert sorted(path.read_bytes() for path in folder.iterdir()) == [b"a", b"b", b"d", b"e"]


def test_a_file_that_the_disk_has_no_room_for_is_refused_at_once(folder):
    with pytest.raises(OSError, match="No space left"):
        Draft(shared(b"x"), 2**60, ())
    assert not list(folder.iterdir())
