#!/usr/bin/env python3
"""Baselines for `lurie solve`, on the same files and to the same accuracy.

    inverse_peers.py [--workload W] [--method M] [--side 20] [--seed 0]
    inverse_peers.py --write DIR [--side 20] [--seed 0]     write the gridworld files for lurie

Prints one JSON line per workload and method, each measured in a fresh process:
seconds_cold counts reading the files, building or compiling and one solve, but no imports;
seconds_warm is the median of further solves from the same start. `objective` and `error` are
recomputed from the returned parameters; `error` is the stopping measure of the design (the gap for
omd, otherwise the stationarity), and `ok` says that it is within ten times the tolerance.

The same work for lurie, with the first three run in acceptance/solve:
    omd  solve omd mdp=dadashi.json temperature=0.01
    lqr  solve lqr system=cartpole.json demos=cartpole_train.csv
    bus  solve bus data=bus_group4.csv
    sep  solve sep mdp=DIR/grid.json demos=DIR/grid_demos.csv
"""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # idle OpenMP threads can slow IPOPT many times over

import casadi as ca
import jax
import jax.numpy as jnp
import numpy as np
import scipy.linalg
import scipy.optimize
import scipy.sparse
import scipy.sparse.linalg
from jax import lax
from jax.scipy.linalg import cho_factor, cho_solve, lu_factor, lu_solve

jax.config.update("jax_enable_x64", True)
FILES = Path(os.environ.get("LURIE_SHARED", "../shared")) / "acceptance" / "solve"
TOL = 1e-8


def soft_choice(q):
    """Row-wise log-sum-exp of q and the log of its softmax."""
    top = q.max(1)
    value = top + np.log(np.exp(q - top[:, None]).sum(1))
    return value, q - value[:, None]


def write_gridworld(folder, side, seed, features=8, gamma=0.95, slip=0.2, episodes=500, length=40):
    """A slippery square grid with smooth random features, and a soft-optimal walker's choices."""
    rng = np.random.default_rng(seed)
    row, column = np.divmod(np.arange(side * side), side)
    target = np.stack([np.clip(row + i, 0, side - 1) * side + np.clip(column + j, 0, side - 1)
                       for i, j in [(-1, 0), (0, 1), (1, 0), (0, -1)]], 1)
    chance = slip / 4 + (1 - slip) * np.eye(4)
    centres = rng.uniform(0, side, (features, 2))
    distance = (row[:, None] - centres[:, 0]) ** 2 + (column[:, None] - centres[:, 1]) ** 2
    phi = np.exp(-distance / (2 * (side / 6) ** 2)).round(4)
    reward, value = phi @ rng.normal(size=features), np.zeros(side * side)
    for _ in range(1000):
        value, log_policy = soft_choice(reward[:, None] + gamma * value[target] @ chance.T)

    def draw(p):
        return np.minimum((p.cumsum(1) < rng.random((len(p), 1))).sum(1), 3)

    state, steps = rng.integers(side * side, size=episodes), []
    for _ in range(length):
        action = draw(np.exp(log_policy[state]))
        steps.append(np.c_[state, action])
        state = target[state, draw(chance[action])]
    edges = [[s, a, int(t), round(float(chance[a, target[s] == t].sum()), 12), 0]
             for s in range(side * side) for a in range(4) for t in np.unique(target[s])]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "grid.json").write_text(json.dumps({"gamma": gamma, "edges": edges, "features": phi.tolist()}))
    np.savetxt(folder / "grid_demos.csv", np.concatenate(steps), "%d", ",", header="state,action", comments="")


class Problem:
    """Maximise J(x, theta) subject to x = f(x, theta); `symbolic` states the same for CasADi."""
    scale, bound, sweeps = 1.0, None, 0


class ModelDesign(Problem):
    steps = 0.15, 0.925

    def __init__(self, _):
        mdp = json.loads((FILES / "dadashi.json").read_text())
        self.P, self.r, self.gamma = np.array(mdp["transitions"]), np.array(mdp["rewards"]), mdp["gamma"]
        self.S, self.A = self.r.shape
        self.scale = 0.01
        self.x0, self.theta0 = np.zeros(self.r.size), np.zeros(self.r.size + self.P.size)
        states, value = np.arange(self.S), np.zeros(self.S)
        for _ in range(self.r.size):
            best = (self.r + self.gamma * self.P @ value).argmax(1)
            value = np.linalg.solve(np.eye(self.S) - self.gamma * self.P[states, best], self.r[states, best])
        self.bound = value.mean()

    def J(self, x, theta):
        policy = jax.nn.softmax(x.reshape(self.r.shape) / self.scale)
        chain = jnp.einsum("sa,sat->st", policy, self.P)
        return jnp.linalg.solve(jnp.eye(self.S) - self.gamma * chain, (policy * self.r).sum(1)).mean()

    def f(self, x, theta):
        model = jax.nn.softmax(theta[x.size:].reshape(-1, self.S) / self.scale)
        value = self.scale * jax.nn.logsumexp(x.reshape(self.r.shape) / self.scale, 1)
        return theta[:x.size] + self.gamma * model @ value

    def symbolic(self, x, theta):
        S, A, m = self.S, self.A, self.r.size
        q = [x[s * A:(s + 1) * A] / self.scale for s in range(S)]
        value = ca.vertcat(*map(ca.logsumexp, q))
        policy = [ca.exp(q[s] - value[s]).T for s in range(S)]
        chain = ca.vertcat(*[policy[s] @ self.P[s] for s in range(S)])
        reward = ca.vertcat(*[policy[s] @ self.r[s] for s in range(S)])
        logits = [theta[m + i * S:m + (i + 1) * S] / self.scale for i in range(m)]
        model = ca.vertcat(*[ca.exp(z - ca.logsumexp(z)).T for z in logits])
        return (ca.sum1(ca.solve(np.eye(S) - self.gamma * chain, reward)) / S,
                theta[:m] + self.gamma * self.scale * model @ value)


class Imitation(Problem):
    steps, sweeps = (800.0, 1.0), 64

    def __init__(self, _):
        system = json.loads((FILES / "cartpole.json").read_text())
        self.A, self.B = np.array(system["A"]), np.array(system["B"])
        self.n, self.k = self.B.shape
        data = np.loadtxt(FILES / "cartpole_train.csv", delimiter=",", skiprows=1)
        self.data = np.linalg.qr(data, mode="r") / np.linalg.norm(data[:, :self.n])
        self.lower = np.tril_indices(self.n)
        self.x0, self.theta0 = np.zeros(self.n ** 2), np.eye(self.n)[self.lower]

    def gain(self, x):
        X = x.reshape(self.n, self.n)
        X = (X + X.T) / 2
        return X, jnp.linalg.solve(np.eye(self.k) + self.B.T @ X @ self.B, self.B.T @ X @ self.A)

    def J(self, x, theta):
        return -((self.data[:, self.n:] + self.data[:, :self.n] @ self.gain(x)[1].T) ** 2).sum()

    def f(self, x, theta):
        (X, K), L = self.gain(x), jnp.zeros((self.n, self.n)).at[self.lower].set(theta)
        return (L @ L.T + self.A.T @ X @ (self.A - self.B @ K)).ravel()

    def symbolic(self, x, theta):
        A, B, X, L = ca.DM(self.A), ca.DM(self.B), ca.reshape(x, self.n, self.n), ca.SX(self.n, self.n)
        X = (X + X.T) / 2
        for index, (i, j) in enumerate(zip(*self.lower)):
            L[i, j] = theta[index]
        K = ca.solve(np.eye(self.k) + B.T @ X @ B, B.T @ X @ A)
        return (-ca.sumsqr(self.data[:, self.n:] + ca.DM(self.data[:, :self.n]) @ K.T),
                ca.vec(L @ L.T + A.T @ X @ (A - B @ K)))


class Choice(Problem):
    """A dynamic logit model. P is sparse, with row s * A + a; `relative` subtracts the value of state 0."""

    def __init__(self, P, phi, gamma, states, actions, relative):
        self.P, self.phi, self.gamma, self.relative = P, phi, gamma, relative
        self.S, self.A, K = phi.shape
        self.counts = np.bincount(states * self.A + actions, minlength=P.shape[0]).reshape(self.S, self.A) * 1.0
        self.x0, self.theta0 = np.zeros(self.S), np.zeros(K)
        width = np.diff(P.indptr)
        filled = np.arange(width.max()) < width[:, None]
        self.successor, self.chance = np.zeros(filled.shape, int), np.zeros(filled.shape)
        self.successor[filled], self.chance[filled] = P.indices, P.data

    def q(self, x, theta):
        return self.phi @ theta + self.gamma * (self.chance * x[self.successor]).sum(1).reshape(self.S, self.A)

    def J(self, x, theta):
        return (self.counts * jax.nn.log_softmax(self.q(x, theta))).sum()

    def f(self, x, theta):
        value = jax.nn.logsumexp(self.q(x, theta), 1)
        return value - value[0] if self.relative else value

    def symbolic(self, x, theta):
        phi = ca.sparsify(ca.DM(self.phi.reshape(self.S * self.A, -1)))
        q = phi @ theta + ca.DM(scipy.sparse.csc_matrix(self.gamma * self.P)) @ x
        value = ca.vertcat(*[ca.logsumexp(q[s * self.A:(s + 1) * self.A]) for s in range(self.S)])
        return (ca.dot(self.counts.ravel(), q) - ca.dot(self.counts.sum(1), value),
                value - value[0] if self.relative else value)


def bus(_, S=90):
    data = np.loadtxt(FILES / "bus_group4.csv", int, delimiter=",", skiprows=1, usecols=(3, 4, 5),
                      converters={5: lambda cell: cell or -1})
    state, replaced, increment = data[data[:, 2] >= 0].T
    P, phi = np.zeros((S, 2, S)), np.zeros((S, 2, 2))
    for jump, p in enumerate(np.bincount(increment) / len(increment)):
        P[np.arange(S), 0, np.minimum(np.arange(S) + jump, S - 1)] += p
    P[:, 1], phi[:, 1, 0], phi[:, 0, 1] = P[0, 0], -1, -0.001 * np.arange(S)
    return Choice(scipy.sparse.csr_matrix(P.reshape(-1, S)), phi, 0.9999, state, replaced, True)


def gridworld(folder):
    mdp = json.loads((folder / "grid.json").read_text())
    edges, phi = np.array(mdp["edges"]), np.array(mdp["features"])
    s, a, t = edges[:, :3].astype(int).T
    A = a.max() + 1
    P = scipy.sparse.csr_matrix((edges[:, 3], (s * A + a, t)), (len(phi) * A, len(phi)))
    state, action = np.loadtxt(folder / "grid_demos.csv", int, delimiter=",", skiprows=1).T
    return Choice(P, np.repeat(phi[:, None], A, 1), mdp["gamma"], state, action, False)


def top(v):
    return jnp.abs(v).max()


def linearise(p, x, theta):
    """J, the residual h, the LU factors of I - f_x, the multipliers and the reduced gradient."""
    J, (Jx, Jtheta) = jax.value_and_grad(p.J, (0, 1))(x, theta)
    lu = lu_factor(jnp.eye(x.size) - jax.jacfwd(p.f)(x, theta))
    multipliers = lu_solve(lu, Jx, trans=1)
    image, pull = jax.vjp(lambda t: p.f(x, t), theta)
    return J, x - image, lu, multipliers, Jtheta + pull(multipliers)[0]


def fixed_point(p, x, theta, sweeps=0):
    def newton(state):
        x, h, count = state
        x = x - jnp.linalg.solve(jnp.eye(x.size) - jax.jacfwd(p.f)(x, theta), h)
        return x, x - p.f(x, theta), count + 1

    if sweeps:
        x = lax.fori_loop(0, sweeps, lambda _, x: p.f(x, theta), x)
    return lax.while_loop(lambda s: (top(s[1]) > 1e-12 * jnp.maximum(1, top(s[0]))) & (s[2] < 50),
                          newton, (x, x - p.f(x, theta), 0))[0]


def error(p, J, gradient):
    return (top(gradient) if p.bound is None else p.bound - J) / jnp.maximum(1, jnp.abs(J))


def feasible(x, h):
    return top(h) <= TOL * jnp.maximum(1, top(x))


def compiled(p, solve):
    solve = jax.jit(solve)
    return lambda: jax.device_get(solve(p.x0, p.theta0))


def jax_cga_fixed(p):
    """The paper's update with hand-picked constant steps, tested for convergence every 50 steps."""
    eta, sigma = p.steps
    m = p.x0.size

    def residual(z):
        return z[:m] - p.f(z[:m], z[m:])

    def step(_, state):
        z, multipliers = state
        A = jax.jacfwd(residual)(z)
        g = jax.grad(lambda z: p.J(z[:m], z[m:]))(z) - multipliers @ A
        move = cho_solve(cho_factor(jnp.eye(m) / sigma + eta * A @ A.T), residual(z) + eta * A @ g)
        return z + eta * (g - move @ A), multipliers + move

    def unfinished(state):
        (z, _), count = state
        J, h, _, _, gradient = linearise(p, z[:m], z[m:])
        return ~(feasible(z[:m], h) & (error(p, J, gradient) <= TOL)) & (count < 200000)

    def solve(x, theta):
        start = jnp.concatenate([fixed_point(p, x, theta, p.sweeps), theta]), jnp.zeros(m)
        (z, _), count = lax.while_loop(unfinished, lambda s: (lax.fori_loop(0, 50, step, s[0]), s[1] + 50), (start, 0))
        return z[m:], count

    return compiled(p, solve)


def jax_cga(p, memory=20):
    """The self-tuning CGA of the design, as one compiled loop."""
    def metric(steps, changes, size, g):
        curvature = (steps * changes).sum(1)
        weights = jnp.where(curvature > 0, 1 / curvature, 0)

        def down(v, pair):
            a = pair[2] * (pair[0] @ v)
            return v - a * pair[1], a

        g, parts = lax.scan(down, g, (steps, changes, weights), reverse=True)
        return lax.scan(lambda v, e: (v + (e[3] - e[2] * (e[1] @ v)) * e[0], None),
                        size * g, (steps, changes, weights, parts))[0]

    def iterate(state):
        x, theta, steps, changes, size, s, before, count, _ = state
        J, h, lu, multipliers, g = linearise(p, x, theta)
        y, optimal = before - g, error(p, J, g) <= TOL
        moved, curved = top(s) > 0, s @ y > 1e-10 * jnp.linalg.norm(s) * jnp.linalg.norm(y)
        steps, changes = (jnp.where(curved, jnp.vstack([old[1:], new]), old * ~moved)
                          for old, new in [(steps, s), (changes, y)])
        size = jnp.where(count == 0, p.scale / top(g), jnp.where(curved, s @ y / (y @ y), size * (1 + moved)))
        d = metric(steps, changes, size, g)
        limit = p.scale if p.bound is not None else jnp.maximum(p.scale, top(theta))
        d = d * jnp.minimum(1, limit / top(d)) * ~optimal
        base, along = x - lu_solve(lu, h), lu_solve(lu, jax.jvp(lambda t: p.f(x, t), (theta,), (d,))[1])
        floor = p.J(base, theta) - multipliers @ (base - p.f(base, theta)) - 1e-14 * jnp.maximum(1, jnp.abs(J))
        funnel = jnp.maximum(0.01 * jnp.maximum(p.scale, top(x)), 0.9 * top(h))

        def rejected(t):
            trial = base + t * along, theta + t * d
            h = trial[0] - p.f(*trial)
            return ~((p.J(*trial) - multipliers @ h >= floor + 1e-4 * t * (g @ d)) & (top(h) <= funnel)) & (t > 1e-9)

        t = lax.while_loop(rejected, lambda t: t / 2, 1.0)
        return base + t * along, theta + t * d, steps, changes, size, t * d, g, count + 1, optimal & feasible(x, h)

    def solve(x, theta):
        empty = jnp.zeros((memory, theta.size))
        state = fixed_point(p, x, theta, p.sweeps), theta, empty, empty, 1.0, empty[0], empty[0], 0, False
        state = lax.while_loop(lambda s: ~s[-1] & (s[-2] < 1000), iterate, state)
        return state[1], state[-2] - 1

    return compiled(p, solve)


def jax_implicit(p):
    """Compiled Newton fixed point (warm started) and adjoint solve, under SciPy's L-BFGS."""
    @jax.jit
    def evaluate(x, theta, sweeps):
        x = fixed_point(p, lax.fori_loop(0, sweeps, lambda _, x: p.f(x, theta), x), theta)
        J, _, _, _, g = linearise(p, x, theta)
        return x, J, g, error(p, J, g)

    def solve():
        last = {"x": p.x0, "sweeps": p.sweeps}

        def loss(scaled):
            last["x"], J, g, last["error"] = jax.device_get(evaluate(last["x"], scaled * p.scale, last["sweeps"]))
            last["sweeps"] = 0
            return -J, -g * p.scale

        def stop(intermediate_result):
            if last["error"] <= TOL:
                raise StopIteration

        found = scipy.optimize.minimize(loss, p.theta0 / p.scale, jac=True, method="L-BFGS-B", callback=stop,
                                        options={"ftol": 0, "gtol": 0, "maxcor": 20, "maxiter": 1000})
        return found.x * p.scale, found.nit

    return solve


def ipopt(p):
    """Su and Judd's constrained form, with exact sparse second derivatives."""
    m = p.x0.size
    z = ca.SX.sym("z", m + p.theta0.size)
    x, theta = p.scale * z[:m], p.scale * z[m:]
    J, image = p.symbolic(x, theta)
    solver = ca.nlpsol("mpec", "ipopt", {"x": z, "f": -J, "g": (x - image) / p.scale},
                       {"print_time": False, "ipopt": {"print_level": 0, "sb": "yes", "tol": TOL, "max_iter": 1000}})

    def solve():
        x0 = p.x0
        if isinstance(p, Imitation):  # from zero IPOPT need not reach the stabilising root
            x0 = scipy.linalg.solve_discrete_are(p.A, p.B, np.eye(p.n), np.eye(p.k)).ravel()
        found = solver(x0=np.r_[x0, p.theta0] / p.scale, lbg=0, ubg=0)
        return p.scale * found["x"].full()[m:, 0], solver.stats()["iter_count"]

    return solve


def nfxp(p):
    """Rust's nested fixed point: Newton inside, scoring steps and then BFGS outside, analytic derivatives."""
    S, A, K = p.phi.shape
    dense = S <= 150
    P = p.P.toarray().reshape(S, A, S) if dense else p.P.tocoo()

    def factor(policy):
        if dense:
            lu = scipy.linalg.lu_factor(np.eye(S) - p.gamma * np.einsum("sa,sat->st", policy, P), check_finite=False)
            return lambda b: scipy.linalg.lu_solve(lu, b, check_finite=False)
        entries = np.r_[np.ones(S), -p.gamma * policy.ravel()[P.row] * P.data]
        places = np.r_[np.arange(S), P.row // A], np.r_[np.arange(S), P.col]
        return scipy.sparse.linalg.splu(scipy.sparse.csc_matrix((entries, places)), permc_spec="MMD_AT_PLUS_A").solve

    def evaluate(x, theta):
        for _ in range(50):  # x matters only up to a constant
            value, log_policy = soft_choice(p.q(x, theta))
            if np.ptp(value - x) <= 1e-12 * max(1, np.abs(x).max()):
                break
            x = x + factor(np.exp(log_policy))(value - x - (value - x)[0])
            x = x - x[0]
        return x, (p.counts * log_policy).sum(), np.exp(log_policy)

    def solve():
        theta, before = p.theta0, None
        x, J, policy = evaluate(p.x0, theta)
        for count in range(200):
            slope = factor(policy)(np.einsum("sa,sak->sk", policy, p.phi))
            slope -= slope[0]
            dq = p.phi + p.gamma * (p.P @ slope).reshape(S, A, K)
            scores = (dq - np.einsum("sa,sak->sk", policy, dq)[:, None]).reshape(-1, K)
            g = p.counts.ravel() @ scores
            if np.abs(g).max() <= TOL * max(1, abs(J)):
                break
            if before is None or g @ d > 0.1 or (before - g) @ d <= 0:
                curvature = scores.T @ ((p.counts.sum(1)[:, None] * policy).reshape(-1, 1) * scores)
            else:
                y, pushed = before - g, curvature @ d
                curvature = curvature + np.outer(y, y) / (y @ d) - np.outer(pushed, pushed) / (d @ pushed)
            d, before = np.linalg.solve(curvature, g), g
            for _ in range(40):
                trial = evaluate(x + slope @ d, theta + d)
                if trial[1] >= J - 1e-12 * abs(J):
                    break
                d = d / 2
            theta, (x, J, policy) = theta + d, trial
        return theta, count

    return solve


GENERAL = [jax_cga, jax_implicit, ipopt]
WORKLOADS = {"omd": (ModelDesign, [jax_cga_fixed, *GENERAL]), "lqr": (Imitation, [jax_cga_fixed, *GENERAL]),
             "bus": (bus, [*GENERAL, nfxp]), "sep": (gridworld, [*GENERAL, nfxp])}


def measure(workload, method, folder):
    if method.__name__.startswith("jax"):
        jax.devices()
    else:
        ca.load_nlpsol("ipopt")  # loading a library counts as an import
    begin = time.perf_counter()
    p = WORKLOADS[workload][0](folder)
    solve = method(p)
    theta, iterations = solve()
    cold, warm = time.perf_counter() - begin, []
    while len(warm) < 3 or (len(warm) < 25 and sum(warm) < 1):
        begin = time.perf_counter()
        solve()
        warm.append(time.perf_counter() - begin)

    @jax.jit
    def judge(theta):
        J, _, _, _, g = linearise(p, fixed_point(p, jnp.asarray(p.x0), theta, 16 * p.sweeps), theta)
        return J, error(p, J, g)

    objective, miss = map(float, judge(theta))
    return {"workload": workload, "method": method.__name__, "seconds_cold": round(cold, 5),
            "seconds_warm": round(statistics.median(warm), 6), "iterations": int(iterations),
            "objective": objective, "error": miss, "ok": miss <= 10 * TOL}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workload", choices=WORKLOADS)
    parser.add_argument("--method", choices=[m.__name__ for m in [jax_cga_fixed, *GENERAL, nfxp]])
    parser.add_argument("--side", type=int, default=20, help="the gridworld has side * side states")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--write", type=Path, metavar="DIR")
    options = parser.parse_args()
    if options.write:
        return write_gridworld(options.write, options.side, options.seed)
    chosen = [(name, method) for name, (_, methods) in WORKLOADS.items() for method in methods
              if options.workload in (None, name) and options.method in (None, method.__name__)]
    if not chosen:
        parser.error(f"{options.method} does not apply to {options.workload}")
    if len(chosen) > 1:
        for name, method in chosen:
            subprocess.run([sys.executable, __file__, "--workload", name, "--method", method.__name__,
                            "--side", str(options.side), "--seed", str(options.seed)], check=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        if chosen[0][0] == "sep":
            write_gridworld(Path(folder), options.side, options.seed)
        print(json.dumps(measure(*chosen[0], Path(folder))), flush=True)


if __name__ == "__main__":
    main()
