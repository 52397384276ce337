"""Tests the paper's claims of direction and interaction on a study's search runs.

dacd runs scaled-mazes --json | python examples/paper/claims.py

TPE moves parameters together, so a plain correlation gives one the credit for another. This fits
them all at once by least squares: a slope and a bend for each, a product for each of the paper's
pairs, and a level for each instance. Effects are in coverage per standard deviation of the runs.
"""

import json
import math
import sys
from statistics import NormalDist, mean
from typing import Any

import numpy as np

# The sign that the paper finds for each.
SLOPES = {("q_lower",): 1, ("sac_train_frequency",): -1, ("sac_learning_rate",): 1}
PAIRS = {
    ("q_lower", "samples"): 1,
    ("q_lower", "mdn_learning_rate"): 1,
    ("q_lower", "sac_learning_rate"): 1,
    ("q_lower", "sac_train_frequency"): -1,
    ("q_lower", "q_upper"): 1,
    ("sac_learning_rate", "sac_layers (length)"): -1,
}


def numbers(config: dict[str, Any]) -> dict[str, float]:
    """A list gives its mean and its length. Rates and frequencies act by their ratios."""
    row: dict[str, float] = {}
    for name, value in config.items():
        if isinstance(value, list):
            row |= {name: mean(value), f"{name} (length)": len(value)}
        else:
            row[name] = math.log(value) if name.endswith(("rate", "frequency")) else value
    return row


def fit(runs: list[dict[str, Any]]) -> dict[tuple[str, ...], tuple[float, float]]:
    """Each term's coefficient and standard error (HC3, as the noise differs between runs)."""
    rows = [numbers(run["config"]) for run in runs]
    raw = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    scaled = {name: (x - x.mean()) / x.std() for name, x in raw.items() if x.std() > 0}
    terms = [(name,) * power for name in scaled for power in (1, 2)]
    terms += [pair for pair in PAIRS if set(pair) <= scaled.keys()]
    columns = [np.prod([scaled[name] for name in term], axis=0) for term in terms]
    instances = [run["instance"] for run in runs]
    levels = [[each == instance for each in instances] for instance in dict.fromkeys(instances)]
    design = np.column_stack([*columns, *levels])
    if len(runs) < 2 * design.shape[1]:
        sys.exit(f"it takes {2 * design.shape[1]} search runs, and there are {len(runs)}")
    # A run that diverged covers nothing.
    scores = np.array([run["score"] or 0.0 for run in runs])
    inverse = np.linalg.pinv(design)
    effects = inverse @ scores
    residuals = (scores - design @ effects) / (1 - np.einsum("ij,ji->i", design, inverse))
    errors = np.sqrt(inverse**2 @ residuals**2)
    return {term: (effects[index], errors[index]) for index, term in enumerate(terms)}


def main() -> None:
    runs = [run for run in json.load(sys.stdin) if run["phase"] == "search"]
    runs = [run for run in runs if run["state"] in ("complete", "failed")]
    fitted = fit(runs) if runs else sys.exit("no search run has finished")
    for claims in (SLOPES, PAIRS):
        # The claims of one kind share an error rate of 5%.
        width = NormalDist().inv_cdf(1 - 0.025 / len(claims))
        for term, sign in claims.items():
            if term in fitted:
                effect, margin = fitted[term][0], width * fitted[term][1]
                clear = "holds" if effect * sign > 0 else "does not hold"
                verdict = clear if abs(effect) > margin else "cannot tell"
                print(f"{' * '.join(term):40} {effect:+.3f} ± {margin:.3f}  {verdict}")


if __name__ == "__main__":
    main()
