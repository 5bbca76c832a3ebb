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


def stepped(model, start, *, steps, dt, dx, stencil, boundary, wall=None):
    """``start``, of shape (species, ny, nx), after ``steps`` of the model with these tables."""
    definitions = model.get("parameters", {}) | model.get("let", {})
    constants = positions(start.shape[1:], dx)
    fields = dict(zip(model["equations"], start.astype("float64"), strict=True))
    padded = {}

    def operator(weights):
        return lambda field: weighted(padded[id(field)], weights)

    constants["lap"] = constants["laplace"] = operator(LAPLACIANS[stencil] / dx**2)
    constants["d_dx"], constants["d_dy"] = operator(SLOPE / dx), operator(SLOPE.T / dx)
    for _ in range(steps):
        padded = {
            id(field): with_ghosts(field, boundary, wall and wall[name])
            for name, field in fields.items()
        }
        scope = Scope(definitions, constants | fields)
        fields = {
            name: fields[name] + dt * scope.evaluate(rate)
            for name, rate in model["equations"].items()
        }
    return np.stack(list(fields.values()))
