from programs import run

MOVES = "E5 C5 D3 D7 E7 E8 F7 F8 D6 C7 C6 B6 B7 B4 B8 D5 E6 E4 D4 E3 E2 F2 C2 E1 D2 G4 G5 F5 G7 G6"


def test_a_seeded_game_on_one_worker_keeps_its_moves():
    """Only a change that is meant to alter the engine's play may change them."""
    script = "boardsize 9\n" + "genmove b\ngenmove w\n" * 15
    done = run("gtp", "--workers=1", "--seed=7", "--playouts=1000", "--no-resign", text=script)
    assert done.stdout.replace("=", "").split() == MOVES.split(), done.stderr
