"""Both engines on built-in and on random models, against the oracle."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import oracle
import pytest

import feedkill

MODELS = sorted(path.stem for path in Path(__file__).parents[2].glob("data/models/*.toml"))
TOLERANCE = 1e-4
# Prime, so that a kernel which takes several steps at a time is left with a remainder.
STEPS = 61
USUAL_DT = 0.02
OWN_DT = {"barkley": 0.004, "brusselator": 0.004, "gray-scott": 1, "min-proteins": 0.004}
# The spacing, where higher derivatives or taxis limit the step.
OWN_DX = {
    "cahn-hilliard": 1.5,
    "keller-segel": 1.5,
    "kuramoto-sivashinsky": 1.2,
    "phase-field-crystal": 1.5,
    "swift-hohenberg": 1.2,
}
# In place of the defaults of 0, which would hide their terms.
NONZERO = {"K": 0.2, "V": 30, "alpha": 0.5, "g": 0.5, "m": 0.1}
# As (ny, nx). Their number shares no factor with that of the boundaries, stencils or species.
SHAPES = [(21, 37), (1, 101), (45, 67), (2, 3), (19, 1), (33, 5), (9, 131)]

# Each is continuous and bounded, so that rounding cannot grow. Together they use every function.
TERMS = [
    "exp(-{s}^2)",
    "log(1 + {s}^2 + {t}^4)/3",
    "sqrt(1 + abs({s} - {t})) - 1",
    "tanh({s}*{t} - b)",
    "1/cosh({s} - ramp)",
    "sin(pi*{s})*cos(2*{t})",
    "min({s}, {t}/2 + 0.3) - max({t}, b)",
    "step({s} - 0.6)*({s} - 0.6)",
    "step(x - 0.4321*Lx)*{s}/(1 + {t}**2)",
    "(1 + {s}^2)^-1.5 - (0.5 + {t}^2)^(b/2)",
    "2^-{s}^2 - shared",
    "ramp*{s} - {s}^3",
]


def random_model(seed):
    random = np.random.default_rng(seed)
    species = ["u", "Ca", "w2", "n_e"][: seed % 4 + 1]
    terms = np.array_split(random.permutation(TERMS), len(species))

    def factor(low, high):
        return f"({random.uniform(low, high):.3f})"

    equations = {}
    for index, (name, own_terms) in enumerate(zip(species, terms, strict=True)):
        diffusion = random.choice(["D", "D*(1 - ramp/2)", "Dhalf", factor(0.3, 1)])
        parts = [f"{diffusion}*lap({name})"]
        if other := species[index - 1] if len(species) > 1 else None:
            parts.append(f"laplace({other})*{factor(-0.1, 0.1)}")
        for operator in ("d_dx", "d_dy"):
            speed = random.choice([factor(-0.4, 0.4), "ramp/3", "-b/2"])
            parts.append(f"{speed}*{operator}({random.choice(species)})")
        for term in own_terms:
            s, t = random.choice(species, 2)
            parts.append(f"{factor(0.2, 0.6)}*({term.format(s=s, t=t)})")
        equations[name] = " + ".join(parts)
    # Every parameter has a use, whatever was drawn.
    shared = f"Dhalf*{species[0]}/(1 + {species[-1]}^2)"
    ramp = "0.6*x/Lx + 0.2*(1 + sin(2*pi*y/Ly + 1))" if seed % 3 else "b/2"
    parameters = {"D": 1, "Dhalf": "D/2", "b": 0.7, "ramp": ramp}
    return {"equations": equations, "let": {"shared": shared}, "parameters": parameters}


@pytest.fixture
def compare(hardware):
    """Runs a model at each of ``points``, on the mesh and stencil of this ``case``."""

    def check(model, tables, points, *, dt, dx, boundary, case, is_plain=True, driven=None):
        case = 3 * case + oracle.BOUNDARIES.index(boundary)
        (ny, nx), stencil = SHAPES[case % len(SHAPES)], (5, 9)[is_plain and case % 2]
        random, species = np.random.default_rng(case), list(tables["equations"])
        start = random.uniform(0.2, 1, (len(species), ny, nx)).astype("float32")
        wall = {name: round(random.uniform(0.2, 1), 2) for name in species} | (driven or {})
        scheme = {"dt": dt, "stencil": stencil, "boundary": boundary}
        scheme["wall"] = wall if boundary == "dirichlet" else None
        run = feedkill.sweep(
            model=model,
            points=points,
            start=start,
            size=(nx, ny),
            length=nx * dx,
            time=STEPS * dt,
            no_early_stop=True,
            no_figures=True,
            out="run",
            **scheme,
            **hardware,
        )
        assert json.loads(Path("run/run.json").read_text())["backend"] == hardware["backend"]
        for cell, point in enumerate(points):
            at_point = tables | {"parameters": tables["parameters"] | point}
            expected = oracle.stepped(at_point, start, steps=STEPS, dx=dx, **scheme)
            for name, first, last in zip(species, start, expected, strict=True):
                bound = TOLERANCE * np.abs(last).max()
                assert np.abs(last - first).max() > 100 * bound, "too little has happened"
                found = run.fields[name].sel(cell=cell)
                np.testing.assert_allclose(found, last, rtol=0, atol=bound, err_msg=name)

    return check


def test_every_built_in_model_is_checked(command):
    assert sorted(line.split()[0] for line in command("models").splitlines()) == MODELS


def test_the_random_models_use_every_function():
    assert set(re.findall(r"(\w+)\(", " ".join(TERMS))) == set(oracle.FUNCTIONS)


@pytest.mark.parametrize("boundary", oracle.BOUNDARIES)
@pytest.mark.parametrize("name", MODELS)
def test_a_built_in_model_matches_numpy(compare, command, name, boundary):
    tables = tomllib.loads(command("models", name))
    usual = {key: value or NONZERO[key] for key, value in tables["parameters"].items()}
    # The start takes the place of the totals.
    for total in tables.get("defaults", {}).get("total", {}).values():
        usual.pop(total, None)
    points = [usual, {key: 0.75 * value for key, value in usual.items()}]
    diffusion = max((value for key, value in usual.items() if key[0] in "Dd"), default=1)
    dt, case = OWN_DT.get(name, USUAL_DT), MODELS.index(name)
    dx = OWN_DX.get(name, np.sqrt(8 * diffusion * dt))
    is_plain = name not in OWN_DX and len(tables["equations"]) <= 4
    compare(name, tables, points, dt=dt, dx=dx, boundary=boundary, case=case, is_plain=is_plain)


@pytest.mark.filterwarnings("ignore:d_d[xy] is zero")
@pytest.mark.parametrize("boundary", oracle.BOUNDARIES)
@pytest.mark.parametrize("seed", range(6))
def test_a_random_model_matches_numpy(compare, seed, boundary):
    model, points = random_model(seed), [{"D": 1, "b": 0.7}, {"D": 0.8, "b": 0.4}]
    compare(model, model, points, dt=USUAL_DT, dx=0.4, boundary=boundary, case=seed)


# Operators on expressions. A density's own flux is left to keller-segel, since it may be limited.
NESTED = [
    "lap({s}^3 - {t} - lap({s}*{t})/8)",
    "lap({t}*lap(lap(tanh({s}))))/40",
    "div((1 + {s}^2)*grad({t}) - b*cos({t})*grad(lap({s})/4))",
    "{t}*d_dx({s}^2) - d_dy(exp(-{t}))*d_dy({s})",
    "sin(3*t)*{s} - lap({t})^2/9",
]


@pytest.mark.filterwarnings("ignore:d_d[xy] is zero")
@pytest.mark.parametrize("boundary", oracle.BOUNDARIES)
@pytest.mark.parametrize("seed", range(4))
def test_nested_operators_time_and_driven_walls_match_numpy(compare, seed, boundary):
    random, species = np.random.default_rng(seed), [f"s{it}" for it in range((1, 2, 5, 8)[seed])]
    order = np.resize(random.permutation(NESTED), max(len(NESTED), len(species)))
    equations = {}
    for name, terms in zip(species, np.array_split(order, len(species)), strict=True):
        typed = [it.format(s=random.choice(species), t=random.choice(species)) for it in terms]
        damping = f"lap({name}) + lap(lap(lap({name})))/50 - b*{name}"
        equations[name] = f"{damping} + 0.1*({' + '.join(typed)})"
    model = {"equations": equations, "parameters": {"b": 0.7}}
    settings = {"boundary": boundary, "case": seed, "driven": {"s0": "0.5 + b*sin(4*t)/2"}}
    compare(model, model, [{"b": 0.7}, {"b": 0.4}], dt=USUAL_DT, dx=1, is_plain=False, **settings)
