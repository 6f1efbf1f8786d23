"""The rule sets, by the four ways in which they differ."""

import enum
from dataclasses import dataclass


class Ko(enum.Enum):
    SIMPLE = "no move may undo the last one"
    POSITIONAL = "no arrangement of stones may come back"
    SITUATIONAL = "none may come back with the same side to move"


@dataclass(frozen=True)
class Rules:
    """A rule set. `RULES` has chinese, japanese, aga, new-zealand and tromp-taylor, by name."""

    name: str  # as SGF's RU property writes it
    ko: Ko
    territory: bool = False  # count empty points and prisoners, and not stones
    suicide: bool = False
    agreement: bool = True  # whether dead stones come off without being captured
    unpaid_stones: int | None = None  # White gets a point for each handicap stone past these

    def handicap_points(self, stones: int) -> int:
        return 0 if self.unpaid_stones is None else max(0, stones - self.unpaid_stones)


CHINESE = Rules("Chinese", Ko.POSITIONAL, unpaid_stones=0)
# The five rule sets, by their names in lower case.
RULES = {
    "chinese": CHINESE,
    "japanese": Rules("Japanese", Ko.SIMPLE, territory=True),
    "aga": Rules("AGA", Ko.SITUATIONAL, unpaid_stones=1),
    "new-zealand": Rules("NZ", Ko.SITUATIONAL, suicide=True),
    "tromp-taylor": Rules("Tromp-Taylor", Ko.POSITIONAL, suicide=True, agreement=False),
}
_OTHER_NAMES = {"nz": "new-zealand", "korean": "japanese", "jp": "japanese", "cn": "chinese"}


def rules_named(text: str) -> Rules | None:
    """By any usual spelling, such as `new_zealand`, `NZ` or `Tromp/Taylor`."""
    name = "-".join("".join(c if c.isalpha() else " " for c in text.lower()).split())
    return RULES.get(_OTHER_NAMES.get(name, name))
