import json

import pytest
from scripts import replies

FIELDS = ("ko", "scoring", "suicide", "tax", "whiteHandicapBonus")
# From KataGo's GTP_Extensions.md.
NAMED = {
    "tromp-taylor": ("POSITIONAL", "AREA", True, "NONE", "0"),
    "chinese": ("SIMPLE", "AREA", False, "NONE", "N"),
    "chinese-ogs": ("POSITIONAL", "AREA", False, "NONE", "N"),
    "chinese_kgs": ("POSITIONAL", "AREA", False, "NONE", "N"),
    "Japanese": ("SIMPLE", "TERRITORY", False, "SEKI", "0"),
    "korean": ("SIMPLE", "TERRITORY", False, "SEKI", "0"),
    "aga": ("SITUATIONAL", "AREA", False, "NONE", "N-1"),
    "bga": ("SITUATIONAL", "AREA", False, "NONE", "N-1"),
    "new zealand": ("SITUATIONAL", "AREA", True, "NONE", "0"),
}
# Black has one more point of area than White, and as much territory.
BOARD = "boardsize 5; komi 0; " + "; ".join(f"play b B{n}; play w D{n}" for n in range(1, 6))
BOARD += "; play b C1; play w C2; play b C3; play w C4; play b C5"


@pytest.mark.parametrize(("name", "values"), NAMED.items())
def test_rules_by_name_and_as_json_are_katagos(name, values):
    fields = dict(zip(FIELDS, values, strict=True)) | {"hasButton": False}
    script = f"kata-set-rules {name}; kata-get-rules; kata-set-rules {json.dumps(fields)}; "
    _, named, _, _, written = replies(script + "boardsize 9; kata-get-rules")
    assert named == written
    assert json.loads(named[2:]).items() >= fields.items()
    assert replies(f"kata-set-rules {named[2:]}; kata-get-rules")[1] == named


@pytest.mark.parametrize(
    "command",
    [
        "kata-set-rules japanese",
        'kata-set-rules {"scoring": "territory", "friendlyPassOk": "false"}',
        "kata-set-rule scoring TERRITORY",
    ],
)
def test_new_rules_count_the_game_on_the_board(command):
    answers = replies(f"{BOARD}; final_score; {command}; final_score; printsgf")
    assert answers[-4:-1] == ["= B+1", "=", "= 0"]
    assert "RU[Japanese]" in answers[-1]


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("kata-set-rules stone-scoring", "is not JSON, or one of chinese"),
        ('kata-set-rules {"ko":', "the JSON cannot be read"),
        ('kata-set-rules {"hasButton":true}', "hasButton TRUE is not supported"),
        ('kata-set-rules {"scoring":"TERRITORY","tax":"NONE"}', "only tax SEKI"),
        ("kata-set-rule ko sometimes", "use SIMPLE or"),
        ("kata-set-rule colour red", "'colour' is not one of"),
    ],
)
def test_rules_that_cannot_be_kept_are_refused_and_change_nothing(command, why):
    before, refusal, after = replies(f"kata-get-rules; {command}; kata-get-rules", rules="aga")
    assert (refusal[0], why in refusal, after) == ("?", True, before)
