"""PEPit's own examples, as a timing peer for `lurie certify ... horizon=N`.

    PYTHONPATH=/path/to/PEPit pepit_bounds.py gd:40 fista:20

Prints one JSON line for each NAME:N, with Clarabel's value and the warm seconds of the faster of Clarabel and SCS,
imports left out. Nothing is checked exactly.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial

from PEPit.examples import composite_convex_minimization as composite
from PEPit.examples import fixed_point_problems as fixed_point
from PEPit.examples import monotone_inclusions_variational_inequalities as monotone
from PEPit.examples import unconstrained_convex_minimization as smooth

EXAMPLES: dict[str, Callable[..., tuple[float, float | None]]] = {
    "gd": partial(smooth.wc_gradient_descent, L=1, gamma=1),
    "fgm": partial(smooth.wc_accelerated_gradient_convex, mu=0, L=1),
    "ogm": partial(smooth.wc_optimized_gradient, L=1),
    "item": partial(smooth.wc_information_theoretic, mu=0.001, L=1),
    "fista": partial(composite.wc_accelerated_proximal_gradient, mu=0, L=1),
    "dr": partial(composite.wc_douglas_rachford_splitting, L=1, alpha=1, theta=1),
    "frank-wolfe": partial(composite.wc_frank_wolfe, L=1, D=1, R=float("inf"), center=None),
    "halpern": fixed_point.wc_halpern_iteration,
    "optimistic": partial(monotone.wc_optimistic_gradient, gamma=1 / 4, L=1),
}


def timed(name: str, steps: int, solver: str) -> tuple[float, float]:
    start = time.perf_counter()
    with redirect_stdout(sys.stderr):  # PEPit prints its warnings whatever the verbosity
        value, _ = EXAMPLES[name](n=steps, solver=solver, verbose=-1)
    return time.perf_counter() - start, value


def main() -> None:
    warnings.simplefilter("ignore")
    solvers = ("CLARABEL", "SCS")
    for solver in solvers:
        timed("gd", 1, solver)
    for word in sys.argv[1:]:
        name, steps = word.split(":")
        runs = [timed(name, int(steps), solver) for solver in solvers]
        print(
            json.dumps({"name": name, "horizon": int(steps), "seconds": min(runs)[0], "value": runs[0][1]}), flush=True
        )


if __name__ == "__main__":
    main()
