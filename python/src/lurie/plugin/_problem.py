"""A problem given by Python functions, as the callbacks on one vector z = (x, θ) that the protocol has."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lurie.plugin._messages import messages

# Central differences are best near the cube root of float64's precision.
DIFFERENCE_STEP = 6e-6

ADVICE = "lurie solves to 1e-8, so compute in float64 throughout."


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Maximise objective(x, θ) subject to x = f(x, θ).

    Both functions take every state and parameter by name, as arrays shaped like their initial values. f returns
    the next value of the state, or a dict if there are several. Where either is not defined, it may return NaN.
    If they compute with JAX, it differentiates them. Otherwise central differences do, unless `jacobian` is given.
    """

    parameters: Mapping[str, Any]
    objective: Callable[..., Any]
    #: Without states, the objective is maximised over the parameters alone, and there is no f.
    states: Mapping[str, Any] = field(default_factory=dict)
    f: Callable[..., Any] = lambda **_: {}
    #: Returns the derivatives of the objective, in row 0, and of f, by the states and then the parameters, flattened.
    jacobian: Callable[..., Any] | None = None
    #: The size of a cautious step in θ.
    scale: float = 1
    #: Whether x = f(x, θ) has one root. Otherwise the attracting one is wanted.
    unique: bool = False


def use_float64() -> None:
    os.environ["JAX_ENABLE_X64"] = "1"
    if jax := sys.modules.get("jax"):
        jax.config.update("jax_enable_x64", True)


class Callbacks:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.initial = {
            name: np.asarray(a, dtype=float) for name, a in (*problem.states.items(), *problem.parameters.items())
        }
        start = np.concatenate([block.ravel() for block in self.initial.values()])
        self.values: Callable[[Any], Any] = lambda z: self.stack(z, np)
        self.derivatives: Callable[[Any], Any] = self.differences
        jax = sys.modules.get("jax")
        if jacobian := problem.jacobian:
            self.derivatives = lambda z: jacobian(**self.split(z))
        elif jax and any(isinstance(part, jax.Array) for part in self.parts(start)):
            self.values = jax.jit(lambda z: self.stack(z, jax.numpy))
            self.derivatives = jax.jit(jax.jacrev(self.values))
        self.check_precision(start)

    def describe(self) -> Any:
        def variables(names: Mapping[str, Any]) -> list[dict[str, Any]]:
            return [{"name": n, "shape": self.initial[n].shape, "initial": self.initial[n].ravel()} for n in names]

        p = self.problem
        return messages.ConstrainedProblem(
            states=variables(p.states),
            parameters=variables(p.parameters),
            scale=p.scale,
            unique=p.unique,
            derivatives="FROM_JACOBIAN",
        )

    def evaluate(self, z: Any, with_derivatives: bool) -> Any:
        with np.errstate(all="ignore"):  # the solver steps back from a NaN
            values = np.asarray(self.values(z))
            answer = messages.CallbackValue(objective=values[0], f=values[1:].tolist())
            if with_derivatives:
                rows = np.asarray(self.derivatives(z))
                if rows.shape != (len(values), len(z)):
                    raise ValueError(
                        f"jacobian returned the shape {rows.shape}, and should return {len(values), len(z)}"
                    )
                refuse_float32("jacobian", rows)
                answer.gradient.extend(rows[0].tolist())
                answer.jacobian.extend(rows[1:].ravel().tolist())
        return answer

    def split(self, z: Any) -> dict[str, Any]:
        blocks, at = {}, 0
        for name, block in self.initial.items():
            blocks[name] = z[at : at + block.size].reshape(block.shape).copy()  # a function may write to its arguments
            at += block.size
        return blocks

    def parts(self, z: Any) -> list[Any]:
        """Returns the objective, and the next value of each state."""
        objective, following = self.problem.objective(**self.split(z)), self.problem.f(**self.split(z))
        names = list(self.problem.states)
        if names and not isinstance(following, Mapping):
            following = {names[0]: following}
        if not isinstance(following, Mapping) or set(following) != set(names):
            raise ValueError(f"f must return the next value of each state in {names}, as a dict if there are several")
        wanted = [("objective", objective, ())] + [(f"f for {n}", following[n], self.initial[n].shape) for n in names]
        for name, value, shape in wanted:
            if (got := getattr(value, "shape", None) or ()) != shape and not isinstance(value, list | tuple):
                raise ValueError(f"{name} returned the shape {got}, and should return {shape}")
            refuse_float32(name, value)
        return [value for _, value, _ in wanted]

    def stack(self, z: Any, numpy: Any) -> Any:
        return numpy.concatenate([numpy.asarray(part, dtype=float).ravel() for part in self.parts(z)])

    def differences(self, z: Any) -> Any:
        columns = []
        for j, step in enumerate(DIFFERENCE_STEP * np.maximum(self.problem.scale, abs(z))):
            up, down = z.copy(), z.copy()
            up[j], down[j] = z[j] + step, z[j] - step
            columns.append((self.values(up) - self.values(down)) / (up[j] - down[j]))
        return np.column_stack(columns)

    def check_precision(self, start: Any) -> None:
        """Finds float32 behind a float64 result: a step that float32 cannot see then changes nothing."""
        along = np.maximum(self.problem.scale, abs(start)) * np.random.default_rng(0).uniform(1, 2, len(start))
        with np.errstate(all="ignore"):
            here, near, far = (np.asarray(self.values(start + (1e-3 + t) * along)) for t in (0, 1e-12, 1e-4))
            due = 1e-8 * abs(far - here) > 100 * np.spacing(abs(here))
        if (due & (near == here)).any():
            raise TypeError(f"objective or f ignores a change in the twelfth digit, as float32 would. {ADVICE}")


def refuse_float32(name: str, value: Any) -> None:
    if (dtype := str(getattr(value, "dtype", ""))).endswith(("float32", "float16")):
        raise TypeError(f"{name} returned {dtype}. {ADVICE}")
