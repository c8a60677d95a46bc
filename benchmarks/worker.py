"""One contender in a process of its own. Each line of input asks it to time one case."""

import importlib
import json
import sys
import time

from cases import Case, read

if __name__ == "__main__":
    contender = importlib.import_module(f"contenders.with_{sys.argv[1]}")
    answers, sys.stdout = sys.stdout, sys.stderr
    last = work = None
    for line in sys.stdin:
        if line != last:
            fields, path = json.loads(line)
            last, work = line, contender.prepare(case := Case(*fields), *read(path))
        began = time.perf_counter()
        for _ in range(case.calls):
            value = work()
        seconds = time.perf_counter() - began
        print(
            json.dumps([seconds, float(value.mean() if hasattr(value, "mean") else value)]),
            file=answers,
            flush=True,
        )
