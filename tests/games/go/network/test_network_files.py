import gzip
import hashlib
import random
import shutil

import numpy as np
import pytest
from random_networks import CONVOLUTIONAL, TRANSFORMER, write_network

from optimistree.engine.kernels.cache import CACHE_VARIABLE
from optimistree.games.go.network import network as loading
from optimistree.games.go.network.files import read_network
from optimistree.games.go.network.network import NetworkError, load_network


def outputs_of(network, size=5, device="cpu"):
    dice = np.random.default_rng(0)
    planes = (dice.random((3, size, size, 22)) < 0.2).astype(np.float32)
    return network.runner(size, device).run(planes, dice.random((3, 19), np.float32))


@pytest.mark.parametrize(
    ("version", "policies", "options"),
    [
        (8, 1, {"first_width": 5}),
        (9, 1, {}),
        (10, 1, {}),
        (11, 1, {"activation": "MISH"}),
        (12, 2, {"activation": "IDENTITY"}),
        (13, 2, {"channels": 33}),
        (14, 2, {"activation": "MISH"}),
        (15, 2, {"activation": "SILU", "blocks": TRANSFORMER, "final_norm": "rms-whole"}),
        (16, 4, {"activation": "MISH"}),
        (17, 2, {"blocks": CONVOLUTIONAL + TRANSFORMER, "final_norm": "rms"}),
    ],
)
def test_every_version_runs_alike_on_both_backends(version, policies, options, tmp_path):
    options = {"blocks": CONVOLUTIONAL, "version": version} | options
    network, size = load_network(write_network(tmp_path / "a.bin.gz", **options)), version + 2
    assert (network.name, network.version) == ("random", version)
    assert network.multipliers.lead == (17 if version >= 13 else 20)
    ours, theirs = outputs_of(network, size), outputs_of(network, size, "onnx-cpu")
    shapes = (size**2, policies), (policies,), (3,), (6 if version > 8 else 4,), (size**2,)
    for mine, other, shape in zip(ours, theirs, shapes, strict=True):
        assert mine.shape == (3, *shape)
        assert mine.flags.c_contiguous
        assert other.flags.c_contiguous
        np.testing.assert_allclose(mine, other, atol=1e-4)


@pytest.mark.parametrize("name", ["a.bin", "a.txt", "a.txt.gz"])
def test_every_format_gives_the_same_network(name, tmp_path):
    paths = [write_network(tmp_path / each) for each in (name, "b.bin.gz")]
    if name == "a.txt":
        paths[0].write_bytes(paths[0].read_bytes().replace(b"\n", b"\r\n"))
    np.testing.assert_array_equal(*(outputs_of(load_network(path)).policy for path in paths))


def test_the_header_gives_the_pass_alive_flag(tmp_path):
    for flag in False, True:
        path = write_network(tmp_path / "a.bin", version=17, pass_alive=flag)
        assert load_network(path).pass_alive == flag


def test_a_network_is_known_by_its_content(tmp_path):
    first = load_network(path := write_network(tmp_path / "a.bin.gz"))
    assert load_network(path).digest == hashlib.sha256(path.read_bytes()).hexdigest()
    assert load_network(shutil.copy(path, tmp_path / "b")) is first
    assert load_network(write_network(path, seed=1)) is not first


def test_loading_again_reads_what_was_prepared(tmp_path, monkeypatch):
    other = write_network(tmp_path / "small.bin")
    outputs_of(load_network(other))  # its kernels come from the usual cache
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    path = write_network(tmp_path / "a.bin", channels=96)
    expected = outputs_of(load_network(path)).policy.copy()
    load_network(other)  # which lets go of the first
    monkeypatch.delattr(loading, "read_network")
    monkeypatch.delattr(loading, "prepare")
    np.testing.assert_array_equal(outputs_of(load_network(path)).policy, expected)


def changed(old, new):
    return lambda content: content.replace(old, new, 1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda _: b"", "damaged.*a word is missing"),
        (lambda _: b"<html> <body>Not found", "not a KataGo network.*'<body>Not'"),
        (lambda content: content[:-9], "damaged.*in 'conv.*Download it again"),
        (lambda content: gzip.compress(content)[:-500], "cannot be unzipped"),
        (lambda _: gzip.compress(bytes(8 << 20)), "too much for a network"),
        (changed(b"\n15\n", b"\n7\n"), "not supported: it is of version 7.*8 to 17"),
        (changed(b"\n15\n", b"\n18\n"), "not supported: it is of version 18"),
        (changed(b"150\n0\n", b"150\n1\n"), "not supported: it has a metadata encoder"),
        (changed(b"150\n0\n0\n0", b"150\n0\n0\n1"), "not supported: the header sets an option"),
        (changed(b"\n22\n12\n1\n1", b"\n22\n12\n2\n2"), "not supported.*unusual shape"),
        (changed(b"\n22\n12\n", b"\n22\n4000\n"), "too short for 792,000 more weights"),
        (changed(b"\n22\n12\n", b"\n22\n99999999999\n"), "from 1 to 4096"),
        (changed(b"\n22\n12\n", b"\n12\n22\n"), "12 channels meets one of 22"),
        (changed(b"gpool_block", b"other_block"), "'other_block'.*no known kind"),
        (changed(b"_RELU", b"_GELU"), "no known activation"),
        (changed(b"@BIN@", b"@BIN@" + b"\xff" * 4), "not a finite number"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(damage, message, tmp_path):
    path = write_network(tmp_path / "bad.bin", version=15)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(NetworkError, match=f"bad.bin.*{message}"):
        load_network(path)


def test_what_is_no_file_of_a_likely_size_is_refused_unread(tmp_path, monkeypatch):
    with pytest.raises(NetworkError, match="cannot be read"):
        load_network(tmp_path / "missing")
    monkeypatch.setattr(loading, "MOST_BYTES", 100)
    for path in tmp_path, write_network(tmp_path / "a.bin"):
        with pytest.raises(NetworkError, match="one file of at most"):
            load_network(path)


def test_any_changed_word_is_refused_or_harmless(tmp_path):
    path = write_network(tmp_path / "a.txt", version=17, blocks=("gpool", *TRANSFORMER), channels=2)
    lines, dice, refused = path.read_bytes().split(b"\n"), random.Random(0), 0
    for _ in range(150):
        at, word = dice.randrange(len(lines)), dice.choice([b"", b"0", b"1", b"3", b"-1", b"nan"])
        path.write_bytes(b"\n".join([*lines[:at], word, *lines[at + 1 :]]))
        try:
            read_network(path)
        except NetworkError:
            refused += 1
        else:
            assert np.isfinite(outputs_of(load_network(path), size=3).policy).all()
    assert 50 < refused < 150
