"""Seeded random reaction-diffusion models of many kinds, for `audit.py`.

Each family draws its constants from ranges that hold both patterns and uniform states. It is
written in natural units, in which the slowest species diffuses at about 1, and the species and
the rates are of order 1. Half of the models are then put into other units.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator


@dataclass(frozen=True)
class RandomModel:
    kind: str
    reactions: dict[str, str]
    diffusivities: dict[str, float]
    # The side of a domain with room for its patterns, and a time in which they form.
    length: float = 120
    time: float = 1000
    is_signed: bool = False
    # Above this value of a species, the equations may mean nothing.
    ceiling: float = np.inf
    totals: dict[str, float] = field(default_factory=dict)
    units: dict[str, float] = field(default_factory=dict)

    def flags(self) -> dict[str, object]:
        equations = {
            name: f"{self.diffusivities[name]:.6g}*lap({name}) + {reaction}"
            for name, reaction in self.reactions.items()
        }
        return {"equation": equations} | ({"total": self.totals} if self.totals else {})


def even(random: Generator, low: float, high: float) -> float:
    return float(f"{random.uniform(low, high):.3g}")


def log_even(random: Generator, low: float, high: float) -> float:
    return float(f"{np.exp(random.uniform(np.log(low), np.log(high))):.3g}")


def network(random: Generator) -> RandomModel:
    """Cubic autocatalysis in an open reactor, with random further mass-action reactions."""
    u, v = ["u^2*v", "- u"], ["- u^2*v"]
    reactions, diffusivities = {}, {"u": 1.0, "v": log_even(random, 2, 80)}
    if random.random() < 0.5:
        u.append(f"+ {log_even(random, 0.01, 0.3)}")
        v.append(f"+ {even(random, 0.7, 2.5)}")
    else:
        feed = log_even(random, 0.15, 1)
        v.append(f"+ {feed}*({even(random, 1.3, 2.4) / feed**0.5:.3g} - v)")
    if random.random() < 0.3:
        back = log_even(random, 0.005, 0.1)
        u.append(f"- {back}*u^3")
        v.append(f"+ {back}*u^3")
    if random.random() < 0.3:
        binding, loss = log_even(random, 0.02, 0.3), log_even(random, 0.3, 3)
        u.append(f"- {binding}*u*w")
        reactions["w"] = f"{loss}*u - {loss}*w - {binding}*u*w"
        diffusivities["w"] = log_even(random, 1, 10)
    return RandomModel(
        "mass action", {"u": " ".join(u), "v": " ".join(v)} | reactions, diffusivities, 160
    )


def recycling(random: Generator) -> RandomModel:
    """The Brusselator's network, in which the activator is turned back into its substrate."""
    a, ratio = even(random, 1, 4), log_even(random, 2, 20)
    b = even(random, 0.7, 1.5) * min((1 + a / ratio**0.5) ** 2, 1 + a * a)
    reactions = {"u": f"{a} - {b + 1:.4g}*u + u^2*v", "v": f"{b:.4g}*u - u^2*v"}
    return RandomModel("mass action", reactions, {"u": 1, "v": ratio}, 80, 500)


def activator_inhibitor(random: Generator) -> RandomModel:
    saturation, rate = log_even(random, 0.003, 0.5), even(random, 1.1, 3)
    source = log_even(random, 0.005, 0.3)
    reactions = {"u": f"u^2/(v*(1 + {saturation}*u^2)) - u + {source}", "v": f"{rate}*(u^2 - v)"}
    return RandomModel("saturating", reactions, {"u": 1, "v": log_even(random, 15, 150)})


def substrate_inhibition(random: Generator) -> RandomModel:
    a, b, binding = even(random, 8, 20), log_even(random, 0.1, 1.2), log_even(random, 8, 30)
    reactions = {"u": f"{a} - u - 4*u*v/(1 + u^2)", "v": f"{binding * b:.4g}*(u - u*v/(1 + u^2))"}
    return RandomModel("saturating", reactions, {"u": 1, "v": binding}, 80, 500)


def vegetation(random: Generator) -> RandomModel:
    rain, capacity = even(random, 0.8, 3), log_even(random, 0.01, 0.15)
    reactions = {
        "u": f"v*u^2/(1 + {capacity}*u) - u",
        "v": f"{rain} - v - v*u^2/(1 + {capacity}*u)",
    }
    return RandomModel("saturating", reactions, {"u": 1, "v": log_even(random, 10, 150)}, 160)


def switch(random: Generator) -> RandomModel:
    """Two genes that repress each other."""
    first, second, power = even(random, 1.5, 5), even(random, 1.5, 5), random.integers(2, 5)
    reactions = {"u": f"{first}/(1 + v^{power}) - u", "v": f"{second}/(1 + u^{power}) - v"}
    return RandomModel("saturating", reactions, {"u": 1, "v": log_even(random, 1, 10)}, 80)


def predation(random: Generator) -> RandomModel:
    half, death = even(random, 0.2, 0.6), even(random, 0.3, 0.7)
    eaten = f"u*v/(u + {half})"
    reactions = {"u": f"u*(1 - u) - {eaten}", "v": f"{eaten} - {death}*v"}
    return RandomModel("saturating", reactions, {"u": 1, "v": log_even(random, 0.5, 3)}, 200, 2000)


def slow_inhibitor(random: Generator) -> RandomModel:
    """A cubic activator, which is excitable, bistable or Turing-unstable by its inhibitor."""
    slope, offset, rate = (
        even(random, 0.5, 2.5),
        even(random, -0.35, -0.02),
        log_even(random, 0.02, 0.4),
    )
    reactions = {"u": "u - u^3 - v", "v": f"{rate}*(u - {slope}*v - ({offset}))"}
    diffusivities = {"u": 1, "v": log_even(random, 1, 40)}
    return RandomModel("two time scales", reactions, diffusivities, 200, 3000, is_signed=True)


def oregonator(random: Generator) -> RandomModel:
    factor, q, rate = (
        even(random, 2.2, 3.2),
        log_even(random, 0.005, 0.015),
        log_even(random, 0.01, 0.04),
    )
    reactions = {"u": f"u - u^2 - {factor}*v*(u - {q})/(u + {q})", "v": f"{rate}*(u - v)"}
    return RandomModel("two time scales", reactions, {"u": 1, "v": even(random, 0.3, 2)}, 200, 2000)


def excitable(random: Generator) -> RandomModel:
    a, b, rate = even(random, 0.5, 0.9), log_even(random, 0.02, 0.15), log_even(random, 0.015, 0.08)
    reactions = {"u": f"u*(1 - u)*(u - (v + {b})/{a})", "v": f"{rate}*(u - v)"}
    return RandomModel("immobile species", reactions, {"u": 1, "v": 0}, 400, 4000, ceiling=1)


def buffered(random: Generator) -> RandomModel:
    """An activator that binds to an immobile buffer."""
    a, b, on = log_even(random, 0.02, 0.2), even(random, 0.8, 2), log_even(random, 0.5, 5)
    reactions = {"u": f"{a} - u + u^2*v - {on}*u + 2*w", "v": f"{b} - u^2*v", "w": f"{on}*u - 2*w"}
    return RandomModel(
        "immobile species", reactions, {"u": 1, "v": log_even(random, 8, 50), "w": 0}
    )


def polarity(random: Generator) -> RandomModel:
    """A protein that is either active and slow, or inactive and fast."""
    exchange = f"(v*({even(random, 0.03, 0.09)} + {even(random, 0.9, 1.3)}*u^2/(1 + u^2)) - u)"
    reactions, diffusivities = (
        {"u": exchange, "v": f"-{exchange}"},
        {"u": 1, "v": log_even(random, 20, 100)},
    )
    return RandomModel(
        "conserved sum", reactions, diffusivities, 120, 5000, totals={"u+v": even(random, 1.7, 3)}
    )


def bistable(random: Generator) -> RandomModel:
    """Two nearly equal states, whose fronts may repel each other or move either way."""
    rate, slope, offset = (
        log_even(random, 0.01, 0.6),
        even(random, 1.6, 4),
        even(random, -0.15, 0.15),
    )
    reactions = {"u": "u - u^3 - v", "v": f"{rate}*(u - {slope}*v + ({offset}))"}
    diffusivities = {"u": 1, "v": log_even(random, 0.3, 30)}
    return RandomModel("bistable", reactions, diffusivities, 200, 3000, is_signed=True)


def forced(random: Generator) -> RandomModel:
    """An oscillator that is forced at twice its frequency, and weakly at its own."""
    growth, detuning, forcing = even(random, 0.3, 1), even(random, 0, 0.3), even(random, 0.15, 0.6)
    reactions = {
        "u": f"{growth + forcing:.3g}*u - {detuning}*v - (u^2 + v^2)*u + {even(random, 0, 0.03)}",
        "v": f"{growth - forcing:.3g}*v + {detuning}*u - (u^2 + v^2)*v",
    }
    diffusivities = {"u": 1, "v": log_even(random, 1, 3)}
    return RandomModel("bistable", reactions, diffusivities, 150, 2000, is_signed=True)


def quintic(random: Generator) -> RandomModel:
    """An activator with up to three stable states, and a weak inhibitor."""
    reactions = {
        "u": f"-{even(random, 0.05, 0.3)}*u + u^3 - u^5 - v + {even(random, 0, 0.01)}",
        "v": f"{log_even(random, 0.02, 0.5)}*({log_even(random, 0.01, 0.2)}*u - v)",
    }
    diffusivities = {"u": 1, "v": log_even(random, 1, 100)}
    return RandomModel("bistable", reactions, diffusivities, 300, 4000, is_signed=True, ceiling=1.2)


def self_activation(random: Generator) -> RandomModel:
    """A gene that activates itself, and more slowly an enzyme that degrades its product."""
    reactions = {
        "u": f"{log_even(random, 0.01, 0.08)} + {even(random, 2, 4)}*u^2/(1 + u^2) - u - u*v",
        "v": f"{log_even(random, 0.01, 0.3)}*({log_even(random, 0.1, 1.5)}*u - v)",
    }
    return RandomModel("bistable", reactions, {"u": 1, "v": log_even(random, 0.2, 60)}, 300, 4000)


def allee(random: Generator) -> RandomModel:
    """A predator, and a prey that dies out below a threshold."""
    growth = f"{even(random, 2, 5)}*u*(u - {even(random, 0.1, 0.35)})*(1 - u)"
    eaten = f"u*v/(1 + {log_even(random, 0.05, 0.6)}*u)"
    reactions = {"u": f"{growth} - {eaten}", "v": f"{eaten} - {even(random, 0.3, 0.7)}*v"}
    diffusivities = {"u": 1, "v": log_even(random, 0.5, 10)}
    return RandomModel("populations", reactions, diffusivities, 300, 2000, ceiling=1)


def competition(random: Generator) -> RandomModel:
    """Three competitors of Lotka and Volterra, which may beat each other in a cycle."""
    reactions = {
        own: f"{own}*(1 - {own} - {even(random, 0.5, 2.5)}*{one} - {even(random, 0.5, 2.5)}*{two})"
        for own, one, two in [("u", "v", "w"), ("v", "w", "u"), ("w", "u", "v")]
    }
    diffusivities = {"u": 1, "v": log_even(random, 0.5, 3), "w": log_even(random, 0.5, 3)}
    return RandomModel("populations", reactions, diffusivities, 200, 2000, ceiling=1)


def two_inhibitors(random: Generator) -> RandomModel:
    """A cubic activator with a slow inhibitor, and a fast one of long range."""
    slow, fast, drive = even(random, 0.3, 1.5), even(random, 1, 6), even(random, 0.3, 3)
    reactions = {
        "u": f"2*u - u^3 - {slow}*v - {fast}*w - {drive}",
        "v": f"{log_even(random, 0.02, 0.5)}*(u - v)",
        "w": "u - w",
    }
    diffusivities = {"u": 1, "v": log_even(random, 0.5, 3), "w": log_even(random, 15, 80)}
    return RandomModel("two time scales", reactions, diffusivities, 150, 2000, is_signed=True)


def membrane(random: Generator) -> RandomModel:
    """Morris and Lecar's voltage, with a fast inward current and a gated outward one."""
    inward = f"{even(random, 0.5, 0.65)}*(1 + tanh((u + 0.01)/0.15))*(u - 1)"
    rate = f"{log_even(random, 0.03, 0.4)}*cosh((u - 0.1)/0.29)"
    reactions = {
        "u": f"{even(random, 0, 0.08)} - 0.5*(u + 0.5) - 2*v*(u + 0.7) - {inward}",
        "v": f"{rate}*(0.5*(1 + tanh((u - 0.1)/0.145)) - v)",
    }
    return RandomModel(
        "immobile species", reactions, {"u": 1, "v": 0}, 300, 1500, is_signed=True, ceiling=0.5
    )


def refractory_polarity(random: Generator) -> RandomModel:
    """A conserved protein whose active form makes an immobile inhibitor."""
    on = f"v*({even(random, 0.04, 0.1)} + u^3/(0.064 + u^3))"
    off = f"u*({even(random, 0.5, 0.9)} + {even(random, 0.2, 1.2)}*w/(0.5 + w))"
    reactions = {
        "u": f"({on} - {off})",
        "v": f"-({on} - {off})",
        "w": f"{log_even(random, 0.02, 0.2)}*({even(random, 1, 4)}*u - w)",
    }
    diffusivities = {"u": 1, "v": log_even(random, 20, 100), "w": 0}
    totals = {"u+v": even(random, 0.8, 1.3)}
    return RandomModel("conserved sum", reactions, diffusivities, 150, 3000, totals=totals)


FAMILIES: list[Callable[[Generator], RandomModel]] = [
    network,
    activator_inhibitor,
    slow_inhibitor,
    vegetation,
    excitable,
    recycling,
    polarity,
    substrate_inhibition,
    buffered,
    network,
    predation,
    slow_inhibitor,
    switch,
    oregonator,
    bistable,
    allee,
    self_activation,
    forced,
    two_inhibitors,
    quintic,
    membrane,
    competition,
    refractory_polarity,
]


def in_other_units(model: RandomModel, random: Generator) -> RandomModel:
    """Multiplies every time, every length and each species by a factor between 1e-6 and 1e6."""
    time, length = (log_even(random, 1e-6, 1e6) for _ in range(2))
    units = {name: log_even(random, 1e-6, 1e6) for name in model.reactions}

    def converted(text: str) -> str:
        return re.sub(r"\b[uvw]\b", lambda name: f"({name[0]}/{units[name[0]]:g})", text)

    return replace(
        model,
        reactions={
            name: f"{units[name]:g}/{time:g}*({converted(text)})"
            for name, text in model.reactions.items()
        },
        diffusivities={name: it * length**2 / time for name, it in model.diffusivities.items()},
        length=model.length * length,
        time=model.time * time,
        totals={converted(name): value for name, value in model.totals.items()},
        units=units,
    )


def random_model(seed: int, number: int) -> RandomModel:
    random = np.random.default_rng([seed, number])
    model = FAMILIES[number % len(FAMILIES)](random)
    return in_other_units(model, random) if random.random() < 0.5 else model
