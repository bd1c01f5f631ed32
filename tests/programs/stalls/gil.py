"""One call of handle waits for the GIL, which crunch_report holds."""

import random
import threading
import time

data = [random.random() for _ in range(400000)]


def crunch_report():
    time.sleep(0.1)
    data.sort()


def handle():
    time.sleep(0.0005)


reporter = threading.Thread(target=crunch_report, name="reporter")
reporter.start()
while reporter.is_alive():
    handle()
print(reporter.native_id)
