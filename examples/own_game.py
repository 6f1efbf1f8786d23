"""Pig, a game with dice in which a player may move many times running."""

from optimistree.engine import CHANCE, search

GOAL = 20


class Pig:
    """Roll to build up a pot, which a 1 wipes out, or hold to bank it."""

    def __init__(self):
        self.scores, self.pot, self.turn, self.rolling = [0, 0], 0, 0, False

    def player(self):
        return CHANCE if self.rolling else self.turn

    def actions(self):
        return [1, 2, 3, 4, 5, 6] if self.rolling else ["roll", "hold"]

    def play(self, action):
        self.rolling = action == "roll"
        if action == "hold":
            self.scores[self.turn] += self.pot
        if action in ("hold", 1):
            self.pot, self.turn = 0, 1 - self.turn
        elif action != "roll":
            self.pot += action

    def outcome(self):
        if self.scores[self.turn] + self.pot < GOAL:
            return None
        return 1 if self.turn == 0 else -1


if __name__ == "__main__":
    game = Pig()
    game.scores = [5, 18]
    print(search(game, playouts=20_000, seed=1))
