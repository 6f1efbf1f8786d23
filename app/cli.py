"""The `optimistree` command.

Each subcommand has its options in the `cli.py` of its package. That file imports the work itself
only when it is called, so that start-up is quick.
"""

import sys

import typer

from optimistree.app.analysis.cli import analysis
from optimistree.app.bench.speed import cli as speed
from optimistree.app.bench.strength.cli import positions, techniques, tune
from optimistree.app.bench.studies.cli import cluster, scaling
from optimistree.app.common.errors import UserError
from optimistree.app.common.signals import stopping_on_signals
from optimistree.app.gtp.cli import gtp
from optimistree.app.match.cli import match
from optimistree.app.network.cli import network
from optimistree.app.plan.cli import plan
from optimistree.app.play.cli import play
from optimistree.app.reproduce.cli import reproduce
from optimistree.app.review.cli import review
from optimistree.app.status.cli import status
from optimistree.app.train.cli import train
from optimistree.app.web.cli import web

app = typer.Typer(
    help="A distributed Monte Carlo tree search engine that plays Go, and plans.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in play, web, gtp, analysis, review, plan, match, train, reproduce, status:
    app.command()(command)

bench = typer.Typer(rich_markup_mode=None, callback=speed.both, invoke_without_command=True)
for suite in (
    *(
        speed.rollouts,
        speed.search,
        speed.network,
        speed.library,
        speed.tutorial,
        speed.bbob,
        speed.in_flight,
    ),
    *(cluster, scaling, positions, techniques, tune),
):
    bench.command()(suite)
app.add_typer(bench, name="bench")
app.add_typer(network, name="network")


def main() -> None:
    with stopping_on_signals():
        try:
            app(prog_name="optimistree")
        except (UserError, OSError) as error:
            sys.exit(f"error: {error}")
