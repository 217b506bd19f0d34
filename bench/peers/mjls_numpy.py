#!/usr/bin/env python3
"""Baselines for `lurie moments td` (Markov sampling) on a file from make_garnet.py.

    mjls_numpy.py FILE ALPHA [--methods kronecker,matrixfree,twolevel,montecarlo]
                             [--tasks curve,steady,radius] [--steps K] [--limit SECONDS]

Tasks:   curve   the mse at every step up to K (default 1000); the value is the last one
         steady  the steady-state mse
         radius  the spectral radius of the second-moment map; the value is 1 - radius
         far     the mse at the single step K, however large (twolevel only)
Methods: kronecker   the slides' matrices, one mode per transition, in SciPy sparse form
         matrixfree  moments indexed by state, rank-one updates in batched BLAS, gmres and eigs
         twolevel    the same operator under the algorithms of docs/math/moments.md
         montecarlo  Numba simulation to a standard error of 1% (no radius)

Prints one JSON line per run: workload, method, seconds, value, and `applications` of the second-moment
operator where that has a meaning. The clock covers everything after parsing, but not Numba's compilation.
A run that is too large or passes the limit has value null and a `note`.
"""
import argparse
import json
import time
from pathlib import Path

import numpy as np
import scipy.linalg as la
import scipy.sparse as sp
import scipy.sparse.linalg as spla

TOLERANCE = 1e-10


class Infeasible(Exception):
    pass


class Problem:
    """On edge e the error x = theta - theta* moves to x + u[e] (v[e] . x + td[e])."""

    def __init__(self, document, alpha, limit):
        self.deadline, self.applications = time.perf_counter() + limit, 0
        edges, phi = document["edges"], document["features"]
        self.S, self.d = phi.shape
        self.src, self.dst, self.p = edges[:, 0].astype(int), edges[:, 2].astype(int), edges[:, 3].copy()
        self.PT = sp.csr_matrix((self.p, (self.dst, self.src)), shape=(self.S, self.S))
        self.pi = self.stationary()
        self.u, self.v = alpha * phi[self.src], document["gamma"] * phi[self.dst] - phi[self.src]
        weighted = self.u.T * (self.pi[self.src] * self.p)
        self.drift = weighted @ self.v
        star = la.solve(self.drift, -weighted @ edges[:, 4])
        self.td, self.x0 = edges[:, 4] + self.v @ star, -star

    def stationary(self):
        flat = np.full(self.S, 1 / self.S)
        pi = flat
        for _ in range(200):
            pi, old = self.PT @ pi, pi
            if abs(pi - old).sum() < 1e-15:
                return pi / pi.sum()
        return la.solve(np.eye(self.S) - self.PT.toarray() + 1 / self.S, flat)

    def tick(self, count=1):
        self.applications += count
        if time.perf_counter() > self.deadline:
            raise Infeasible("time limit")


def gmres(apply, b, restart=100):
    operator = spla.LinearOperator((b.size, b.size), lambda x: apply(x.reshape(b.shape)).ravel(), dtype=float)
    x, failed = spla.gmres(operator, b.ravel(), rtol=TOLERANCE, restart=restart, maxiter=200)
    if failed:
        raise Infeasible("gmres does not converge")
    return x.reshape(b.shape)


def eigs_gap(apply, start):
    operator = spla.LinearOperator((start.size,) * 2, lambda x: apply(x.reshape(start.shape)).ravel(), dtype=float)
    top = spla.eigs(operator, k=1, which="LR", v0=start.ravel(), ncv=40, tol=TOLERANCE, return_eigenvectors=False)
    return 1 - top[0].real


class Kronecker:
    def __init__(self, m):
        self.m, d = m, m.d
        modes = len(m.p)
        P = sp.csr_matrix((np.ones(modes), (np.arange(modes), m.dst)), shape=(modes, m.S)) \
            @ sp.csr_matrix((m.p, (m.src, np.arange(modes))), shape=(m.S, modes))
        if P.nnz * d ** 4 > 2e8:
            raise Infeasible(f"H22 holds {8e-9 * P.nnz * d ** 4:.0f} GB of non-zeros")
        self.PT = PT = P.T.tocsr()
        H, G = np.eye(d) + m.u[:, :, None] * m.v[:, None, :], (m.u * m.td[:, None])[:, :, None]

        def blocks(each):
            each = np.asarray(each)
            return sp.bsr_matrix((PT.data[:, None, None] * each[PT.indices], PT.indices, PT.indptr),
                                 shape=(modes * each.shape[1], modes * each.shape[2]))

        self.H11, self.H22 = blocks(H), blocks([np.kron(h, h) for h in H])
        self.H21 = blocks([np.kron(h, g) + np.kron(g, h) for h, g in zip(H, G)])
        self.uq, self.uQ = blocks(G), blocks([np.kron(g, g) for g in G])

    def second(self, Q):
        self.m.tick()
        return self.H22 @ Q

    def mse(self, Q):
        return Q.reshape(-1, self.m.d, self.m.d).trace(axis1=1, axis2=2).sum()

    def curve(self, steps):
        m = self.m
        p = m.p / m.S
        q, Q, out = np.kron(p, m.x0), np.kron(p, np.kron(m.x0, m.x0)), []
        for _ in range(steps):
            p, q, Q = self.PT @ p, self.H11 @ q + self.uq @ p, self.second(Q) + self.H21 @ q + self.uQ @ p
            out.append(self.mse(Q))
        return out[-1]

    def steady(self, _):
        def solve(H, b):
            if len(b) > 6000:
                return gmres(lambda x: x - (self.second(x) if H is self.H22 else H @ x), b)
            return la.solve(np.eye(len(b)) - H.toarray(), b)

        p = self.m.pi[self.m.src] * self.m.p
        return self.mse(solve(self.H22, self.H21 @ solve(self.H11, self.uq @ p) + self.uQ @ p))

    def radius(self, _):
        return eigs_gap(self.second, np.kron(self.m.p, np.eye(self.m.d).ravel()))


class MatrixFree:
    def __init__(self, m):
        self.m = m
        order = np.argsort(m.dst, kind="stable")
        counts = np.bincount(m.dst, minlength=m.S)
        slot = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
        self.incoming = np.zeros((m.S, counts.max()), int)
        self.incoming[m.dst[order], slot] = order
        self.weight = np.zeros(self.incoming.shape)
        self.weight[m.dst[order], slot] = m.p[order]
        self.scatter = sp.csr_matrix((m.p, (m.dst, np.arange(len(m.p)))), shape=(m.S, len(m.p)))
        self.plain = self.factors(m.u, m.v)

    def factors(self, u, v):
        shape = (self.m.S, -1, u.shape[1])
        gathered = (u[self.incoming] * self.weight[:, :, None]).transpose(0, 2, 1)
        return u.reshape(shape), v.reshape(shape), np.ascontiguousarray(gathered)

    def lifted(self):
        """Factors for the vector (x, 1), whose second moment holds p, q and Q at once."""
        m = self.m
        x = np.append(m.x0, 1)
        return (self.factors(np.column_stack([m.u, 0 * m.td]), np.column_stack([m.v, m.td])),
                np.tile(np.outer(x, x) / m.S, (m.S, 1, 1)))

    def mix(self, X):
        return (self.m.PT @ X.reshape(self.m.S, -1)).reshape(X.shape)

    def increment(self, X, factors=None):
        """(T - T0) X, where T0 only moves mass along the chain."""
        self.m.tick()
        u, v, gathered = factors or self.plain
        z = v @ X
        z += 0.5 * np.einsum("sbi,sbi->sb", z, v)[:, :, None] * u
        half = gathered @ z.reshape(-1, X.shape[1]).take(self.incoming, axis=0)
        return half + half.transpose(0, 2, 1)

    def second(self, X, factors=None):
        out = self.increment(X, factors)
        out += self.mix(X)
        return out

    def mean_increment(self, q):
        m = self.m
        return self.scatter @ (m.u * (self.plain[1] @ q[:, :, None]).reshape(-1, 1))

    def mean_source(self):
        m = self.m
        return self.scatter @ (m.u * (m.pi[m.src] * m.td)[:, None])

    def second_source(self, q):
        m = self.m
        along = np.einsum("ei,ei->e", m.v, q[m.src]) + 0.5 * m.pi[m.src] * m.td
        half = self.plain[2] @ (m.td[:, None] * (q[m.src] + along[:, None] * m.u))[self.incoming]
        return half + half.transpose(0, 2, 1)

    def curve(self, steps):
        (factors, X), out = self.lifted(), []
        for _ in range(steps):
            X = self.second(X, factors)
            out.append(np.einsum("sii->", X[:, :-1, :-1]))
        return out[-1]

    def steady(self, _):
        q = gmres(lambda q: q - self.mix(q) - self.mean_increment(q), self.mean_source())
        upper, unpack = self.packing(self.m.d)
        X = gmres(lambda x: x - upper(self.second(unpack(x))), upper(self.second_source(q)))
        return np.einsum("sii->", unpack(X))

    def radius(self, _):
        upper, unpack = self.packing(self.m.d)
        return eigs_gap(lambda x: upper(self.second(unpack(x))), upper(self.m.pi[:, None, None] * np.eye(self.m.d)))

    @staticmethod
    def packing(n):
        """Krylov vectors hold upper triangles only."""
        i, j = np.triu_indices(n)
        index = np.zeros((n, n), int)
        index[i, j] = index[j, i] = np.arange(len(i))
        return (lambda X: X.reshape(len(X), -1).take(i * n + j, axis=1)), (lambda x: x.take(index, axis=1))


class TwoLevel(MatrixFree):
    """A moment array X is held split: block 0 is its sum over states, and the rest is X - pi * sum."""

    def __init__(self, m):
        super().__init__(m)
        self.scale, self.chain = np.sqrt(m.S), None
        probe = np.random.default_rng(0).standard_normal(m.S)
        probe -= m.pi * probe.sum()
        moved = probe
        for _ in range(20):
            moved = m.PT @ moved
        if la.norm(moved) > 1e-3 * la.norm(probe):
            damping = 0.2 * abs(m.drift.trace())
            self.chain = la.inv((1 + damping) * np.eye(m.S) - m.PT.toarray() + m.pi[:, None])

    def split(self, X):
        total = X.sum(axis=0)
        return np.vstack([total, self.scale * (X - np.outer(self.m.pi, total))])

    def join(self, Y):
        return Y[1:] / self.scale + np.outer(self.m.pi, Y[0])

    def difference(self, increment):
        """T - I on split arrays. The sum over states never meets the O(1) mixing term."""
        def apply(Y):
            out = self.split(increment(self.join(Y)))
            out[1:] += self.mix(Y[1:]) - Y[1:] + np.outer(self.m.pi, -Y[1:].sum(axis=0))
            return out
        return apply

    def precondition(self, R, coarse):
        return np.vstack([coarse(R[0]), R[1:] if self.chain is None else self.chain @ R[1:]])

    def level(self, drift, factors=None):
        """Returns T - I, and for a shift the solver of shift X - drift X - X drift' = R."""
        upper, unpack = self.packing(len(drift))
        schur, basis = la.schur(drift)

        def lyapunov(shift):
            shifted = shift / 2 * np.eye(len(drift)) - schur

            def solve(r):
                X, scale, _ = la.lapack.dtrsyl(shifted, shifted, basis.T @ unpack(r[None])[0] @ basis, tranb="T")
                return upper((basis @ X @ basis.T)[None] / scale)[0]
            return solve
        return self.difference(lambda x: upper(self.increment(unpack(x), factors))), lyapunov, upper, unpack

    def solve(self, D, coarse, B, shift=0.0):
        """Solves (shift - D) Y = B by plain iteration while that contracts well, and by gmres otherwise."""
        Y = self.precondition(B, coarse)
        for count in range(40):
            step = self.precondition(B + D(Y) - shift * Y, coarse)
            Y += step
            if la.norm(step) <= TOLERANCE * la.norm(Y):
                return Y
            if la.norm(step) > 0.7 ** (count - 2) * la.norm(Y):
                break
        return gmres(lambda Y: self.precondition(shift * Y - D(Y), coarse), self.precondition(B, coarse))

    def steady(self, _):
        m = self.m
        inverse = la.inv(-m.drift)
        q = self.join(self.solve(self.difference(self.mean_increment), inverse.dot, self.split(self.mean_source())))
        D, lyapunov, upper, unpack = self.level(m.drift)
        return unpack(self.solve(D, lyapunov(0), self.split(upper(self.second_source(q))))[:1])[0].trace()

    def radius(self, _, most=30, keep=6):
        """Davidson's method for the rightmost eigenvalue of T - I, counted in units of the averaged gap."""
        m = self.m
        D, lyapunov, upper, _ = self.level(m.drift)
        edge = 2 * la.eigvals(m.drift).real.max()
        unit, floor, c = abs(edge), edge + 1e-3 * abs(edge), m.d * (m.d + 1) // 2
        t = np.zeros((m.S + 1) * c)
        t[:c] = lyapunov(floor)(upper(np.eye(m.d)[None])[0])
        V, W, H, n = np.empty((most, t.size)), np.empty((most, t.size)), np.zeros((most, most)), 0
        for _ in range(500):
            for _ in range(2):
                t = t - (V[:n] @ t) @ V[:n]
            V[n] = t / la.norm(t)
            W[n] = D(V[n].reshape(-1, c)).ravel()
            W[n, :c] /= unit
            H[n, :n], H[:n + 1, n] = W[:n] @ V[n], V[:n + 1] @ W[n]
            n += 1
            values, vectors = la.eig(H[:n, :n], unit * np.eye(n) + (1 - unit) * V[:n, :c] @ V[:n, :c].T)
            order = np.argsort(np.where(abs(values) < 1e3 / unit, abs(values.imag) - values.real, np.inf))
            value, y = unit * values[order[0]].real, vectors[:, order[0]].real
            x, r = y @ V[:n], y @ W[:n]
            r[:c] -= value / unit * x[:c]
            r[c:] -= value * x[c:]
            if la.norm(r) < TOLERANCE * la.norm(x):
                return -value
            r[:c] *= unit
            coarse = lyapunov(max(value, floor))
            t, back = self.precondition(r.reshape(-1, c), coarse).ravel(), coarse(x[:c])
            t[:c] -= back * (x[:c] @ t[:c]) / (x[:c] @ back)
            if n == most:
                best = vectors[:, order[:keep]]
                Z = la.orth(np.hstack([best.real, best.imag]))
                n = Z.shape[1]
                V[:n], W[:n], H[:n, :n] = Z.T @ V, Z.T @ W, Z.T @ H @ Z
        raise Infeasible("Davidson does not converge")

    def arnoldi(self, shift, most):
        """Yields H and the mse of each basis vector, for T - I or, given a shift, for (I - (T - I) / shift)^-1."""
        m = self.m
        factors, X = self.lifted()
        size = la.norm(m.x0)
        factors[1][:, :, -1] /= size
        X[:, -1] *= size
        X[:, :, -1] *= size
        D, lyapunov, upper, _ = self.level(la.block_diag(m.drift, 0), factors)
        start, read = self.split(upper(X)), upper(np.diag([1.0] * m.d + [0.0])[None])[0]
        V, H = np.empty((most + 1, start.size)), np.zeros((most + 1, most))
        V[0] = start.ravel() / la.norm(start)
        for n in range(1, most + 1):
            Y = V[n - 1].reshape(start.shape)
            w = (self.solve(D, lyapunov(shift), shift * Y, shift) if shift else D(Y)).ravel()
            for _ in range(2):
                h = V[:n] @ w
                w -= h @ V[:n]
                H[:n, n - 1] += h
            H[n, n - 1] = la.norm(w)
            V[n] = w / H[n, n - 1]
            yield H[:n, :n], la.norm(start) * V[:n, :len(read)] @ read

    def curve(self, steps):
        old = np.inf
        for H, output in self.arnoldi(0, 160):
            if len(H) % 8 == 0:
                with np.errstate(all="ignore"):
                    new = output @ np.linalg.matrix_power(np.eye(len(H)) + H, steps)[:, 0]
                if abs(new - old) < 100 * TOLERANCE * abs(new):
                    y, out = np.eye(len(H))[0], []
                    for _ in range(steps):
                        y = y + H @ y
                        out.append(output @ y)
                    return out[-1]
                old = new
        return super().curve(steps)

    def far(self, steps):
        shift, seen = 10 / steps, [np.inf, np.inf]
        for H, output in self.arnoldi(shift, 60):
            values, vectors = la.eig(H)
            slow = abs(values) > 0.05
            rate = shift * (1 - 1 / values[slow])
            log1p = 0.5 * np.log1p(2 * rate.real + abs(rate) ** 2) + 1j * np.angle(1 + rate)
            weights = (output @ vectors) * la.solve(vectors, np.eye(len(H))[0])
            with np.errstate(all="ignore"):
                new = (weights[slow] @ np.exp(steps * log1p)).real
            if max(abs(new - old) for old in seen[-2:]) < 100 * TOLERANCE * abs(new):
                return new
            seen.append(new)
        raise Infeasible("Arnoldi does not converge")


def simulate(u, v, td, cumulative, dst, x0, runs, burn, length, seed):
    """The mean of |x|^2 over `length` steps that follow `burn` steps, once per run."""
    np.random.seed(seed)
    states, branching = cumulative.shape
    out = np.zeros(runs)
    for run in range(runs):
        x, s = x0.copy(), np.random.randint(states)
        for k in range(burn + length):
            draw, e = np.random.random(), s * branching
            for j in range(branching - 1):
                e += draw > cumulative[s, j]
            error = td[e]
            for i in range(len(x)):
                error += v[e, i] * x[i]
            for i in range(len(x)):
                x[i] += error * u[e, i]
            s = dst[e]
            if k >= burn:
                for i in range(len(x)):
                    out[run] += x[i] * x[i] / length
    return out


class MonteCarlo:
    kernel = None

    def __init__(self, m):
        self.m = m

    @classmethod
    def compile(cls):
        import numba
        cls.kernel = staticmethod(numba.njit(fastmath=True)(simulate))
        one = np.ones((1, 1))
        cls.kernel(one, one, one[0], one, np.zeros(1, int), one[0], 1, 1, 1, 0)

    def estimate(self, x0, burn, length, batch):
        m, samples = self.m, np.zeros(0)
        cumulative = m.p.reshape(m.S, -1).cumsum(axis=1)
        while len(samples) < 16 or samples.std(ddof=1) > 0.01 * samples.mean() * np.sqrt(len(samples)):
            m.tick(0)
            samples = np.append(samples, self.kernel(m.u, m.v, m.td, cumulative, m.dst, x0, batch, burn, length, len(samples)))
        return samples.mean()

    def curve(self, steps):
        return self.estimate(self.m.x0, steps - 1, 1, 16)

    def steady(self, _):
        relax = int(-1 / la.eigvals(self.m.drift).real.max())
        return self.estimate(0 * self.m.x0, 4 * relax, 20 * relax, 1)


METHODS = {"kronecker": Kronecker, "matrixfree": MatrixFree, "twolevel": TwoLevel, "montecarlo": MonteCarlo}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("alpha", type=float)
    parser.add_argument("--methods", default=",".join(METHODS))
    parser.add_argument("--tasks", default="curve,steady,radius")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--limit", type=float, default=120)
    options = parser.parse_args()
    document = {key: np.array(value) for key, value in json.loads(options.file.read_text()).items()}
    for method in options.methods.split(","):
        if method == "montecarlo":
            MonteCarlo.compile()
        for task in options.tasks.split(","):
            if not hasattr(METHODS[method], task):
                continue
            line = {"workload": f"{task} {options.file.stem} alpha={options.alpha:g}", "method": method}
            began = time.perf_counter()
            problem = Problem(document, options.alpha, options.limit)
            try:
                result = {"value": float(getattr(METHODS[method](problem), task)(options.steps))}
            except (Infeasible, spla.ArpackNoConvergence) as why:
                result = {"value": None, "note": str(why)}
            if problem.applications:
                result["applications"] = problem.applications
            print(json.dumps({**line, "seconds": round(time.perf_counter() - began, 4), **result}), flush=True)


if __name__ == "__main__":
    main()
