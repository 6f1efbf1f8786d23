"""The settings that a user gives for a game that PUCT searches."""

from dataclasses import dataclass

from optimistree.engine.checks import between, whole
from optimistree.engine.puct.settings import Settings


@dataclass(frozen=True, kw_only=True)
class PUCTSettings:
    """How a game with `evaluate` is searched. By default there is no noise.

    `dirichlet` is the share of the root's priors that goes to noise, whose concentration `alpha` is
    by default 10 over the number of actions. With `gumbel`, the root instead draws that many
    actions, by noise of `gumbel_scale`, for sequential halving. With a `temperature`, each of the
    first `sampled_moves` moves is drawn from the policy, raised to 1 / temperature.
    """

    exploration: float = 1.25
    dirichlet: float = 0.0
    alpha: float | None = None
    gumbel: int = 0
    gumbel_scale: float = 1.0
    temperature: float = 0.0
    sampled_moves: int = 30

    def __post_init__(self) -> None:
        for name in ("exploration", "gumbel_scale", "temperature"):
            between(name, getattr(self, name), 0)
        between("dirichlet", self.dirichlet, 0, 1)
        between("alpha", 1 if self.alpha is None else self.alpha, 1e-3)
        whole("gumbel", self.gumbel, 0)
        whole("sampled_moves", self.sampled_moves, 0)
        if self.gumbel is True:
            raise ValueError("gumbel is the number of actions to consider, such as 16")
        if self.gumbel and self.dirichlet:
            raise ValueError("Gumbel search has noise of its own; leave out `dirichlet`")

    @property
    def has_noise(self) -> bool:
        """Whether the root draws noise."""
        return bool(self.gumbel or self.dirichlet)


def constants_for(options: PUCTSettings) -> Settings:
    """KataGo's corrections were tuned for Go, so they are off. Each playout finds a new leaf."""
    return Settings(
        exploration=options.exploration,
        variance_scaling=0,
        value_weighting=0,
        noise_scale=0,
        bias_correction=0,
        catch_up=0,
        solve=1,
        gumbel=options.gumbel,
    )
