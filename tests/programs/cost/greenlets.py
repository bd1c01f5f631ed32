"""A quick task is suspended while a slow one runs. The program has a trace function of its own."""

import time

import greenlet


def quick_task():
    slow.switch()


def slow_task():
    time.sleep(0.3)


switches = []
greenlet.settrace(lambda event, greenlets: switches.append(event))
quick = greenlet.greenlet(quick_task)
slow = greenlet.greenlet(slow_task, parent=quick)
quick.switch()
print(len(switches), "switches")
