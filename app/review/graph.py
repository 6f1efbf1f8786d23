"""A review's picture: Black's win rate and lead, move by move."""

import io

from matplotlib import ticker
from matplotlib.figure import Figure

from optimistree.games.go.review.mistakes import Evaluations, Mistake


def draw(evaluations: Evaluations, mistakes: list[Mistake]) -> bytes:
    """As PNG."""
    figure = Figure(figsize=(10, 5), layout="constrained")
    rates, leads = figure.subplots(2, 1, sharex=True, height_ratios=(2, 1))
    numbers = sorted(evaluations)
    for axes, name, even in ((rates, "win_rate", 0.5), (leads, "lead", 0.0)):
        values = [getattr(evaluations[number], name) for number in numbers]
        axes.plot(numbers, values, color="#222222", linewidth=1.2)
        axes.fill_between(numbers, values, even, color="#222222", alpha=0.15, linewidth=0)
        axes.axhline(even, color="#888888", linewidth=0.7)
        axes.margins(x=0)
    for mistake in mistakes:
        spot = mistake.number, evaluations[mistake.number].win_rate
        stone = "black" if mistake.side == "b" else "white"
        rates.plot(*spot, "o", mfc=stone, mec="#c62828", mew=1.5, ms=8, clip_on=False)
        shift = (0, -16 if mistake.side == "b" else 9)
        rates.annotate(str(mistake.number), spot, shift, textcoords="offset points", ha="center")
    rates.set(ylabel="Black's win rate", ylim=(0, 1))
    rates.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    leads.set(ylabel="Black's lead, points", xlabel="move")
    leads.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()
