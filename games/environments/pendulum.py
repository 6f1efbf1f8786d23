"""The inverted pendulum: a weight on a motor that is too weak to lift it without a swing."""

import math

from optimistree.engine import CompiledEnvironment
from optimistree.engine.dice import Dice
from optimistree.engine.kernels.jit import entry, kernel
from optimistree.games.environments.tabular import Floats

ANGLE, SPEED = range(2)  # the state, in radians from upright and radians a second
VOLTAGES = (-3.0, 0.0, 3.0)
STEP_SECONDS, TOP_SPEED = 0.05, 15 * math.pi
INERTIA, MASS, LENGTH, GRAVITY = 1.91e-4, 0.055, 0.042, 9.81
FRICTION, TORQUE, RESISTANCE = 3e-6, 0.0536, 9.5
WORST = 5 * math.pi**2 + 0.1 * TOP_SPEED**2 + VOLTAGES[-1] ** 2


class Pendulum(CompiledEnvironment):
    """A pendulum to swing up with a weak motor. The angle is from upright, so it starts hanging.

    An action is a voltage V of -3, 0 or 3. A step costs 5 angle² + 0.1 speed² + V².
    """

    def __init__(
        self, angle: float = math.pi, speed: float = 0.0, *, seed: int | None = None
    ) -> None:
        super().__init__(
            [angle, speed], actions=VOLTAGES, step=step, reward_range=(-WORST, 0), seed=seed
        )


@kernel
def acceleration(angle: float, speed: float, voltage: float) -> float:
    motor = TORQUE * (voltage - TORQUE * speed) / RESISTANCE
    return (MASS * GRAVITY * LENGTH * math.sin(angle) - FRICTION * speed + motor) / INERTIA


@entry
def step(state: Floats, action: int, _: int, __: Floats, ___: Dice) -> tuple[float, bool]:
    """One step of the classical Runge-Kutta method."""
    angle, speed, voltage, h = state[ANGLE], state[SPEED], VOLTAGES[action], STEP_SECONDS
    a1 = acceleration(angle, speed, voltage)
    a2 = acceleration(angle + h / 2 * speed, speed + h / 2 * a1, voltage)
    a3 = acceleration(angle + h / 2 * (speed + h / 2 * a1), speed + h / 2 * a2, voltage)
    a4 = acceleration(angle + h * (speed + h / 2 * a2), speed + h * a3, voltage)
    angle += h * speed + h * h / 6 * (a1 + a2 + a3)
    speed += h / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
    state[ANGLE] = angle - 2 * math.pi * math.floor(angle / (2 * math.pi) + 0.5)
    state[SPEED] = min(max(speed, -TOP_SPEED), TOP_SPEED)
    return -(5 * state[ANGLE] ** 2 + 0.1 * state[SPEED] ** 2 + voltage**2), False
