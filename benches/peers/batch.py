"""Check and time one GPU peer, and print the result as JSON.

Each gets a process of its own, which gives the card's memory back when it ends.
"""

import importlib
import json
import statistics
import sys
import timeit

import numpy as np

from peers.problem import CHECK_STEPS, Constants, Problem


def main(peer: str, problem_file: str, device: str, cells: int, steps: int, unroll: int) -> None:
    problem = Problem(**np.load(problem_file))
    u, v = (np.tile(field, (cells, 1, 1)) for field in problem.start)
    constants = Constants(*(np.resize(values, (cells, 1, 1)) for values in problem.constants))
    stepper = importlib.import_module(f"peers.{peer}").Stepper(u, v, constants, unroll, device)
    stepper.advance(CHECK_STEPS)
    error = problem.check(stepper.fields(len(problem.expected)))
    seconds = timeit.repeat(lambda: stepper.advance(steps), number=1, repeat=5)
    rate = u.size * steps / statistics.median(seconds)
    print(json.dumps({"about": stepper.about, "error": error, "seconds": seconds, "rate": rate}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], *map(int, sys.argv[4:]))
