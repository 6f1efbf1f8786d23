from optimistree.games.go.records.record import record_of
from optimistree.games.go.records.sgf_files import parse_sgf
from optimistree.games.go.review.mistakes import Evaluation, worst_mistakes
from optimistree.games.go.review.notes import (
    annotate,
    comment_of,
    erase_review,
    read_review,
    set_comment,
)

GAME = b"(;SZ[5]C[mine\n];B[cc]SBKV[12]C[a \\] b](;W[bb];B[dd])(;W[aa]C[other]))"
FOUND = {
    n: Evaluation(rate, 9 * rate, ["A1", "A2"], 0.01) for n, rate in enumerate([0.9, 0.2, 0.2])
}
# As the first release wrote it.
FIRST = b"""(;FF[4]C[Black wins 90.0%, B+8.1.\n\nReviewed by optimistree.
Move 1: Black C3 loses 70% of win rate and 6.3 points. Better: A1.]CA[UTF-8]
SBKS[8.10]SBKV[90.00]SZ[5]
(;B[cc]C[Black wins 20.0%, B+1.8.\n\nBlack C3 loses 70% of win rate and 6.3 points. Better: A1.]
SBKS[1.80]SBKV[20.00];C[Black wins 90.0%, B+1.8.]SBKS[1.80]SBKV[90.00]W[bb])
(;B[ae]C[Better than C3.];W[ad]))"""


def reviewed(content, evaluations=FOUND):
    file = parse_sgf(content, "game")
    annotate(file, evaluations, mistakes(file, evaluations))
    return parse_sgf(file.to_bytes(), "review")


def mistakes(file, evaluations):
    return worst_mistakes(record_of(file, "game").game, evaluations, None, 8)


def test_a_review_is_read_back_and_erased_without_a_trace():
    file = reviewed(GAME)
    line = file.game.get_main_sequence()
    assert (read_review(line), comment_of(line[1])) == (FOUND, "a ] b")
    erase_review(line)
    assert file.to_bytes() == parse_sgf(GAME, "game").to_bytes()


def test_a_second_review_replaces_the_first():
    other = {n: Evaluation(rate, 0, ["E5"]) for n, rate in enumerate([0.5, 0.5, 0.9, 0.1])}
    assert reviewed(reviewed(GAME, other).to_bytes()).to_bytes() == reviewed(GAME).to_bytes()


def test_a_better_line_that_someone_has_added_to_stays_and_is_not_doubled():
    for addition in (b";W[ad];B[ac]", b";W[ad]C[why]"):
        content = reviewed(reviewed(GAME).to_bytes().replace(b";W[ad]", addition)).to_bytes()
        assert (content.count(b"Better than"), content.count(b"B[ac]") + content.count(b"why")) == (
            1,
            1,
        )


def test_a_new_comment_leaves_our_notes():
    file = reviewed(GAME)
    before, node = file.to_bytes(), file.game.get_root()[0]
    set_comment(node, "")
    assert (comment_of(node), b"SBKV was 12" in file.to_bytes()) == ("", True)
    set_comment(node, "a ] b")
    assert file.to_bytes() == before


def test_a_review_of_the_first_release_has_the_mistakes_that_it_named():
    file = parse_sgf(FIRST, "review")
    [mistake] = mistakes(file, read_review(line := file.game.get_main_sequence()))
    assert (mistake.number, mistake.win_rate_lost, mistake.better) == (1, 0.7, ["A1", "A2"])
    erase_review(line)
    assert file.to_bytes() == b"(;FF[4]CA[UTF-8]SZ[5];B[cc];W[bb])\n"


def test_a_damaged_evaluation_is_passed_over():
    content = reviewed(GAME).to_bytes()
    for sound, damaged in ((b'"A2"', b'"Z9"'), (b":8.1", b":NaN"), (b":0.9", b':"x"'), (b"{", b"")):
        line = parse_sgf(content.replace(sound, damaged, 1), "review").game.get_main_sequence()
        assert list(read_review(line)) == [1, 2]
