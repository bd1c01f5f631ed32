"""Prints the nanoseconds of CPU time that many small calls took."""

import json
import time


def small(x):
    return x + 1


def handle():
    total = 0
    for _ in range(50):
        total = small(total)
    return json.loads(json.dumps({"a": total}))


start = time.process_time_ns()
for _ in range(30000):
    handle()
print(time.process_time_ns() - start)
