"""Rules as KataGo's commands write them: by name, or as JSON with a field for each rule."""

import json
from dataclasses import replace
from typing import Any

from optimistree.games.go.rules.rule_sets import CHINESE, RULES, Ko, Rules, rules_named

# KataGo's `chinese` has the simple ko of tournaments, and its other two the superko of servers.
NAMES = {
    "chinese": replace(CHINESE, ko=Ko.SIMPLE),
    "chinese-kgs": CHINESE,
    "chinese-ogs": CHINESE,
    "bga": RULES["aga"],
    "french": RULES["aga"],
}
UNPAID_STONES = {"0": None, "N": 0, "N-1": 1}
VALUES: dict[str, tuple[Any, ...]] = {
    "friendlyPassOk": (False, True),
    "hasButton": (False,),
    "ko": tuple(ko.name for ko in Ko),
    "scoring": ("AREA", "TERRITORY"),
    "suicide": (False, True),
    "tax": ("NONE", "SEKI"),
    "whiteHandicapBonus": tuple(UNPAID_STONES),
}
TAX = {"AREA": "NONE", "TERRITORY": "SEKI"}  # the one that each kind of count has here


def format_rules(rules: Rules) -> str:
    return json.dumps(_fields_of(rules), separators=(",", ":"))


def parse_rules(text: str) -> Rules:
    """Raises ValueError, also for rules that the engine cannot count by."""
    if not text.startswith("{"):
        if rules := NAMES.get(text.lower().replace("_", "-")) or rules_named(text):
            return rules
        raise ValueError(f"{text!r} is not JSON, or one of {', '.join(RULES | NAMES)}")
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the JSON cannot be read: {error}") from None
    fields.pop("komi", None)  # it has a command of its own
    return _rules_with(fields)


def change_rule(rules: Rules, name: str, value: str) -> Rules:
    fields = _fields_of(rules)
    del fields["tax"]  # it follows the scoring
    if rules.territory:
        del fields["friendlyPassOk"]  # it says nothing there
    return _rules_with(fields | {name: value})


def _fields_of(rules: Rules) -> dict[str, Any]:
    scoring = "TERRITORY" if rules.territory else "AREA"
    return {
        "friendlyPassOk": rules.agreement and not rules.territory,
        "hasButton": False,
        "ko": rules.ko.name,
        "scoring": scoring,
        "suicide": rules.suicide,
        "tax": TAX[scoring],
        "whiteHandicapBonus": {n: text for text, n in UNPAID_STONES.items()}[rules.unpaid_stones],
    }


def _rules_with(written: dict[str, Any]) -> Rules:
    """The nearest of our rule sets gives its name, and the fields that are left out."""
    given = {name: _value(name, value) for name, value in written.items()}
    territory = given.get("scoring") == "TERRITORY"
    alike = [rules for rules in RULES.values() if rules.territory == territory]
    nearest = max(alike, key=lambda rules: len(_fields_of(rules).items() & given.items()))
    fields = _fields_of(nearest) | given
    if fields["tax"] != (tax := TAX[fields["scoring"]]):
        raise ValueError(f"with scoring {fields['scoring']}, only tax {tax} is supported")
    return replace(
        nearest,
        ko=Ko[fields["ko"]],
        suicide=fields["suicide"],
        agreement=territory or fields["friendlyPassOk"],
        unpaid_stones=UNPAID_STONES[fields["whiteHandicapBonus"]],
    )


def _value(name: str, written: Any) -> Any:
    if name not in VALUES:
        raise ValueError(f"{name!r} is not one of {', '.join(VALUES)}")
    supported = {str(value).upper(): value for value in VALUES[name]}
    if (text := str(written).upper()) not in supported:
        raise ValueError(f"{name} {text} is not supported; use {' or '.join(supported)}")
    return supported[text]
