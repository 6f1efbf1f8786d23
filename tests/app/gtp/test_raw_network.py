import pytest
from random_networks import write_network
from scripts import replies


def test_kata_raw_nn_prints_each_symmetry_from_the_top_row_down(tmp_path):
    network = str(write_network(tmp_path / "tiny.bin.gz"))
    script = "boardsize 3; play b A3; kata-raw-nn 5; kata-raw-nn all 0.5"
    *_, one, every = replies(script, network=network)
    assert one.startswith("= symmetry 5\nwhiteWin 0.")
    assert one[2:] in every and every.count("symmetry") == 8
    policy = one.split("policy\n")[1].split("whiteOwnership")[0].replace("policyPass", "").split()
    assert policy[0] == "NAN"
    assert sum(map(float, policy[1:])) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "why"),
    [("8", "0 to 7 or all"), ("0 2", "from 0 to 1"), ("", "expected"), ("0", "--network")],
)
def test_kata_raw_nn_says_why_it_refuses(arguments, why):
    [reply] = replies(f"kata-raw-nn {arguments}")
    assert reply.startswith("?") and why in reply
