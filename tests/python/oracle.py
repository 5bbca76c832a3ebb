"""Forward Euler in float64, which evaluates the text of a model with NumPy and nothing of ours."""

from functools import cache

import numpy as np

FUNCTIONS = {
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "tanh": np.tanh,
    "cosh": np.cosh,
    "sin": np.sin,
    "cos": np.cos,
    "min": np.minimum,
    "max": np.maximum,
    "step": lambda value: np.heaviside(value, 1),
}
LAPLACIANS = {
    5: np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]]),
    9: np.array([[1, 4, 1], [4, -20, 4], [1, 4, 1]]) / 6,
}
SLOPE = np.array([[0, 0, 0], [-0.5, 0, 0.5], [0, 0, 0]])
BOUNDARIES = ("periodic", "neumann", "dirichlet")


@cache
def compiled(expression):
    return compile(str(expression).replace("^", "**"), "<model>", "eval")


class Scope(dict):
    """Values by name. A definition is evaluated when it is first used."""

    def __init__(self, definitions, values):
        super().__init__(FUNCTIONS | {"pi": np.pi} | values)
        self.definitions = definitions

    def __missing__(self, name):
        self[name] = self.evaluate(self.definitions[name])
        return self[name]

    def evaluate(self, expression):
        return eval(compiled(expression), {"__builtins__": {}}, self)


def positions(shape, dx):
    (ny, nx), (y, x) = shape, (np.indices(shape) + 0.5) * dx
    return {"x": x, "y": y, "Lx": nx * dx, "Ly": ny * dx}


def with_ghosts(field, boundary, wall):
    for axis, points in enumerate(field.shape):
        before, after = field.take([0], axis), field.take([-1], axis)
        if boundary == "periodic":
            before, after = after, before
        elif boundary == "dirichlet" and points > 1:
            before, after = 2 * wall - before, 2 * wall - after
        field = np.concatenate([before, field, after], axis)
    return field


def weighted(padded, weights):
    ny, nx = np.subtract(padded.shape, 2)
    return sum(w * padded[j : j + ny, i : i + nx] for (j, i), w in np.ndenumerate(weights) if w)


class Flux:
    """A sum of terms c grad(e), as a list of the pairs (c, e)."""

    __array_ufunc__ = None

    def __init__(self, terms):
        self.terms = terms

    def __rmul__(self, factor):
        return Flux([(factor * c, e) for c, e in self.terms])

    def __add__(self, other):
        return Flux(self.terms + other.terms)

    def __sub__(self, other):
        return self + -1 * other


def divergence(c, e, is_limited, has_walls):
    """The sum of (c1 + c2) (e2 - e1) / 2 over the faces of each point, for arrays with ghosts.

    At a wall, c2 is the value on the wall, which lies half-way to the ghost point.
    """
    if has_walls:
        c = (c + np.pad(c[1:-1, 1:-1], 1, mode="edge")) / 2
    own, total = np.s_[1:-1, 1:-1], 0
    for other in (np.s_[:-2, 1:-1], np.s_[2:, 1:-1], np.s_[1:-1, :-2], np.s_[1:-1, 2:]):
        rise = e[other] - e[own]
        bounds = np.minimum(2 * c[own] * rise, 0), np.maximum(2 * c[other] * rise, 0)
        gain = (c[own] + c[other]) * rise / 2
        total += np.clip(gain, *bounds) if is_limited else gain
    return total


def operators(stencil, dx, padded, species, has_walls):
    """Those of the rate of ``species``. A flux is limited if it is proportional to that species."""

    def applying(weights):
        return lambda field: weighted(padded(field), weights)

    def term(c, e):
        is_limited = np.ptp(c / species) < 1e-12
        return divergence(padded(c), padded(e), is_limited, has_walls) / dx**2

    lap = applying(LAPLACIANS[stencil] / dx**2)
    d_dx, d_dy = applying(SLOPE / dx), applying(SLOPE.T / dx)
    return {"lap": lap, "laplace": lap, "d_dx": d_dx, "d_dy": d_dy} | {
        "grad": lambda field: Flux([(np.ones_like(field), field)]),
        "div": lambda flux: sum(term(c, e) for c, e in flux.terms),
    }


def stepped(model, start, *, steps, dt, dx, stencil, boundary, wall=None):
    """``start``, of shape (species, ny, nx), after ``steps`` of the model with these tables.

    Beyond a wall, an operand other than a species is even, unless the wall is Dirichlet. It is then
    odd about its value in the uniform state of the walls.
    """
    definitions = model.get("parameters", {}) | model.get("let", {})
    fields = dict(zip(model["equations"], start.astype("float64"), strict=True))

    def rates(fields, time, padded):
        values = positions(start.shape[1:], dx) | {"t": time} | fields

        def scope(own):
            known = operators(stencil, dx, padded, own, boundary != "periodic")
            return Scope(definitions, values | known)

        return {name: scope(fields[name]).evaluate(it) for name, it in model["equations"].items()}

    def at_walls(time):
        """The value of each operand at the walls, in the order in which they are used."""
        values = []

        def padded(field):
            values.append(field.flat[0])
            return with_ghosts(field, "periodic", None)

        scope = Scope(definitions, {"t": time})
        levels = {name: scope.evaluate(wall[name] if wall else 1) for name in fields}
        rates(
            {name: np.full(start.shape[1:], 1.0 * it) for name, it in levels.items()}, time, padded
        )
        return iter(values)

    for step in range(steps):
        walls = at_walls(step * dt)
        found = rates(
            fields, step * dt, lambda it, walls=walls: with_ghosts(it, boundary, next(walls))
        )
        fields = {name: fields[name] + dt * found[name] for name in fields}
    return np.stack(list(fields.values()))
