"""Calls whose counts are known."""

import _thread
import asyncio
import os
import threading


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def thrower():
    raise ValueError


def passer():
    thrower()


def producer():
    yield from range(3)


async def waiter():
    await asyncio.sleep(0)


def worker(done):
    fib(10)
    done.release()


def in_child():
    pass


def between():
    pass


def main():
    total = fib(15)
    for _ in range(7):
        try:
            passer()
        except ValueError:
            pass
    for _ in range(5):
        total += sum(producer())
    abandoned = producer()
    next(abandoned)
    between()
    try:
        abandoned.throw(KeyError)
    except KeyError:
        pass
    asyncio.run(waiter())
    if not os.fork():
        return in_child()
    os.wait()
    done = threading.Semaphore(0)
    threading.Thread(target=worker, args=[done]).start()
    _thread.start_new_thread(worker, (done,))
    done.acquire()
    done.acquire()
    print(total)


main()
