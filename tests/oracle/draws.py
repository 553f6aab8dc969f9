"""Random choices that all families of networks make: numbers, wiring, methods and records."""

import random

import numpy as np

METHODS = ["euler", "rk2", "rk4", "exact", "exponential_euler", "heun", "milstein"]
# How a time constant may differ from another's, as a factor.
NEARLY_ONE = ["1", "1", "(1 + 1e-13)", "(1 + 1e-9)", "(1 + 1e-6)", "(1 + 1e-3)", "0.37", "2.3"]


def in_steps(spec, count):
    return f"{count} * {spec['dt'].replace(' ', '*')}"


class Draw(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def number(self, low, high):
        return float(f"{self.uniform(low, high):.4g}")

    def numbers(self, low, high, *shape):
        if not shape:
            return self.number(low, high)
        return [self.numbers(low, high, *shape[1:]) for _ in range(shape[0])]

    def scatter(self, across="i"):
        """An expression that looks random, between -1 and 1, and is short at any size."""
        return f"sin({self.number(0.5, 3)} * ({across}) + {self.number(0.1, 3)})"

    def weights(self):
        return self.scatter(f"i + {self.number(1, 3)} * j + 0.01 * i * j")

    def top_level(self, methods=METHODS):
        return {
            "dt": self.choice(["0.1 ms", "0.25 ms", "1 ms"]),
            "method": self.choice(methods),
            "precision": self.choice(["single", "double"]),
        }

    def time_constant(self, element="i"):
        """Equal or close to `tau`: for all elements alike, or for only one of them."""
        factor = self.choice(NEARLY_ONE)
        return self.choice([f"tau * {factor}", f"tau * {factor} * (0.9 + 0.1 * ({element} % 5))"])

    def connect(self, source, target):
        """A rule for two groups of these shapes. Many leave rows or columns empty."""
        sources, targets = int(np.prod(source)), int(np.prod(target))
        pairs = {(self.randrange(sources), self.randrange(targets)) for _ in range(sources + 2)}
        rules = [
            "all",
            "all",
            {"where": "(i + j) % 2 == 0"},
            {"where": "i <= j"},
            {"where": "i >= j"},
            {"where": "i != j or i == 0"},
            {"where": "j % 3 != 1 and i % 4 != 2"},
            {"where": "(3 * i + 7 * j) % 11 == 0"},
            {"p": "int(i // 2 % 2 == j % 2)"},
            {"pairs": [list(pair) for pair in self.sample(sorted(pairs), len(pairs))]},
        ]
        if source == target:
            rules += ["one_to_one", {"where": "distance < 2.1"}, {"where": "ring_distance < 1.5"}]
        if len(source) > 1 and len(target) > 1 and source[0] == target[0]:
            rules += ["modules"] * 3
        return self.choice(rules)

    def record(self, spec, neuron_variables, smallest_group):
        """Traces and final values of some variables, perhaps thinned."""
        record = {
            "trace": self.sample(neuron_variables, min(2, len(neuron_variables))),
            "final": self.sample(neuron_variables, min(3, len(neuron_variables))),
        }
        if self.chance(0.3):
            record["every"] = in_steps(spec, self.choice([2, 3, 5]))
        if self.chance(0.2):
            record["every_trials"] = self.choice([2, 3])
        if self.chance(0.2):
            record["neurons"] = self.choice([smallest_group, sorted({0, smallest_group - 1})])
        if self.chance(0.2):
            del record["trace"]  # an engine may take short cuts where nobody watches
            record.pop("every", None)
        return record
