"""An actor in this process, with the root's end of its channel in the test's hands."""

import random
import socket
import threading
from unittest import mock

import cloudpickle
import pytest
from toys import NOWHERE, RandomGame, TicTacToe, position

from optimistree.engine import UCT
from optimistree.engine.loop.protocol import new_flag
from optimistree.workers.ray import wire
from optimistree.workers.ray.actor import Actor
from optimistree.workers.ray.channel import Channels, Listener, connect

HERE = "127.0.0.1"


class Root:
    def __init__(self, threads=1):
        self.channels = Channels()
        self.channels.add(0, connect(HERE, *Actor(threads, {}, []).listen(HERE)))

    def send(self, *message):
        self.channels.send(0, wire.message(*message))

    def begin(self, problem, start):
        self.send(wire.PROBLEM, cloudpickle.dumps(problem))
        self.send(wire.POSITION, wire.pack(start))

    def run(self, number, jobs):
        self.send(wire.RUN, number, 60, *wire.pack_jobs(jobs))

    def replies_until(self, last):
        replies = {}
        while last not in replies:
            replies |= {number: packed for _, number, packed, *_ in self.channels.receive(1)}
        return replies


@pytest.fixture
def root():
    yield (root := Root())
    root.channels.remove(0)


def test_among_any_messages_a_batch_runs_on_its_own_problem_and_position_or_not_at_all(root):
    jobs, dice, right, kept = (
        UCT(RandomGame.shape, memory=2**16).ask(1).jobs,
        random.Random(1),
        {},
        [],
    )
    for number in range(200):
        if number == 0 or dice.random() < 0.5:
            root.begin(
                problem := RandomGame(dice.randrange(9)), start := position(dice.randrange(5))
            )
        if dice.random() < 0.2:
            root.send(wire.HALT)
            kept.clear()
        root.run(number, jobs)
        right[number] = wire.pack(problem.evaluate(start, jobs, new_flag()))
        kept.append(number)
    replies = root.replies_until(199)
    assert len(set(right.values())) > 5
    assert replies.items() <= right.items()
    assert replies.keys() >= set(kept)


def test_a_halt_stops_a_running_batch_which_is_never_answered(root):
    search, running, rolled = UCT(TicTacToe.shape, memory=2**20, seed=1), threading.Event(), []
    first = search.ask(1)
    search.tell(first, TicTacToe().evaluate(NOWHERE, first.jobs, new_flag()))

    def roll_out(*_):
        running.set()
        rolled.append(threading.Event().wait(0.01))
        return 0.5

    with mock.patch.object(TicTacToe, "roll_out", roll_out):
        root.begin(TicTacToe(), NOWHERE)
        root.run(1, search.ask(1000).jobs)
        running.wait()
        root.send(wire.HALT)
        root.run(2, (last := search.ask(3)).jobs)
        replies = root.replies_until(2)
    assert (list(replies), search.tell(last, wire.unpack(replies[2]))) == ([2], 3)
    assert len(rolled) < 500


def test_a_port_admits_only_the_token_and_then_closes():
    listener, accepted = Listener(HERE), []
    thread = threading.Thread(target=lambda: accepted.append(listener.accept()))
    thread.start()
    with socket.create_connection((HERE, listener.port)) as stranger:
        stranger.sendall(bytes(len(listener.token)))
        assert (stranger.recv(1), accepted) == (b"", [])
    with connect(HERE, listener.port, listener.token).socket as ours:
        thread.join()
        ours.sendall(wire.message(wire.HALT))
        with accepted[0].socket:
            assert accepted[0].receive() == [[wire.HALT]]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((HERE, listener.port))


def test_a_reader_that_is_frozen_holds_nothing_up_and_misses_nothing():
    listener, channels, large = Listener(HERE), Channels(), random.Random(1).randbytes(2**25)
    channels.add(0, ours := connect(HERE, listener.port, listener.token))
    theirs, received = listener.accept(), []
    for part in (large, b"after"):
        channels.send(0, wire.message(wire.PROBLEM, part))
    assert ours.unsent
    while len(received) < 2:
        channels.ready(0)
        received += theirs.receive()
    assert received == [[wire.PROBLEM, large], [wire.PROBLEM, b"after"]]
    theirs.socket.close()
    assert (channels.receive(5), ours.closed) == ([], True)
