"""One call of handle sleeps in slow_backend. The collections in that time cost it nothing."""

import gc
import threading
import time

gc.disable()
heap = [[] for _ in range(300000)]


def collector():
    end = time.time() + 0.35
    while time.time() < end:
        gc.collect()


def slow_backend():
    time.sleep(0.5)


def handle(i):
    if i == 50:
        threading.Timer(0.005, collector).start()
        slow_backend()


for i in range(100):
    handle(i)
