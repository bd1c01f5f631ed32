"""A tour of the interpreter: generators, exceptions, threads, a child process and modules loaded late."""

import asyncio
import decimal
import hashlib
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor


def quotients():
    for number in range(2000):
        try:
            yield number // (number % 7)
        except ZeroDivisionError:
            yield -1


async def double(number):
    await asyncio.sleep(0)
    return number * 2


async def gather():
    return await asyncio.gather(*map(double, range(20)))


text = json.dumps(sorted(quotients()))
print(hashlib.sha256(text.encode()).hexdigest(), len(re.findall(r"\b1\d*9\b", text)))
print(decimal.Decimal(2).sqrt(), asyncio.run(gather()))
with ThreadPoolExecutor(3) as pool:
    print(list(pool.map(lambda limit: sum(range(limit)), range(0, 5000, 500))))
print(subprocess.check_output(["echo", "child"]))
