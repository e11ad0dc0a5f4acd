"""Seeded changes to files, for the fuzz tests. $DOTGEN_FUZZ_ROUNDS sets how many of each."""

import copy
import json
import os

ROUNDS = int(os.environ.get("DOTGEN_FUZZ_ROUNDS", "60"))
ODD = [None, True, 0, -1, 1, 7, 2**70, 10**400, 1.5, float("nan"), "", "0", "\0\n<", [], {}, [[]]]
ODD += [[None], ["a"], {"a": []}, "cut", "Carried", "changed", "removed", "x" * 20_000]
KEYS = ["change", "role", "type", "label", "cluster", "shape", "part", "changes", "kernel_size"]


def mutated_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) or 1)
        data[at : at + rng.choice([0, 1, 1, 1, 8])] = rng.randbytes(rng.choice([0, 1, 1, 1, 2]))
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else data)


def mutated_json(data, rng):
    document = json.loads(data)
    places, pending = [], [document]
    for item in pending:
        for key in item if isinstance(item, dict) else range(len(item)):
            places.append((item, key))
            pending += [item[key]] if isinstance(item[key], (dict, list)) else []
    donors = [copy.deepcopy(item[key]) for item, key in rng.choices(places, k=8)]
    for item, key in rng.sample(places, rng.randint(1, 2)):
        if isinstance(item, dict) and rng.random() < 0.15:
            item.pop(key)
        else:
            key = rng.choice(KEYS) if isinstance(item, dict) and rng.random() < 0.15 else key
            item[key] = copy.deepcopy(rng.choice(rng.choice([ODD, donors])))
    return json.dumps(document).encode()
