"""Measures the Python package: the hand-over of a large graph, and the answer to Ctrl-C.

python scripts/speed_python.py [handover] [interrupt]
"""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse as sp

import gpcurves
from gpcurves._console import Console
from gpcurves._network import Network

# Below this share of one core, the process counts as idle.
IDLE = 0.05


def mesh(side: int) -> sp.csr_array:
    """The adjacency matrix of a square lattice."""
    path = sp.csr_array(np.eye(side, k=1) + np.eye(side, k=-1))
    return sp.csr_array(sp.kronsum(path, path))


def seconds(call: Callable[[], object]) -> str:
    """The median time of three calls."""
    times = []
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = np.median(times, axis=0)
    return f"{wall:.2f} s (CPU {cpu:.2f} s)"


def handover() -> None:
    """Times the conversion that every call starts with, and a whole call."""
    nodes = 1_000_000
    edges = np.random.default_rng(1).integers(nodes, size=(3 * nodes, 2))
    one_way = sp.coo_array((np.ones(len(edges)), (edges[:, 0], edges[:, 1])), (nodes, nodes))
    graphs = {"lattice": mesh(1000), "random": (one_way + one_way.T).tocsr(), "array": edges}
    for name, graph in graphs.items():
        alone = seconds(partial(Network.of, Console(quiet=True), graph, {"weighted": False}))
        whole = seconds(partial(gpcurves.inspect, graph, weighted=False, quiet=True))
        print(f"{name}: hand-over {alone}; all of inspect {whole}")


def interrupt() -> None:
    """Sends Ctrl-C two seconds into each call, and times the exception and the end of the work."""
    large, medium, small = mesh(1000), mesh(55), mesh(30)
    labels = dict(enumerate(np.random.default_rng(1).normal(size=600)))
    calls: dict[str, Callable[[], object]] = {
        "run": lambda: gpcurves.run("fig1", quiet=True),
        "predict": lambda: gpcurves.predict(large, quiet=True),
        "variance, sparse": lambda: gpcurves.variance(large, [0], smoothness=2, quiet=True),
        "fit, dense": lambda: gpcurves.fit(medium, labels, solver="dense", quiet=True),
        "backtest": lambda: gpcurves.backtest(small, labels, quiet=True),
    }
    for name, call in calls.items():
        delay = 2
        timer = threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT])
        sent = time.perf_counter() + delay
        timer.start()
        try:
            call()
            timer.cancel()
            print(f"{name}: finished before the signal")
        except KeyboardInterrupt:
            raised, busy, step = time.perf_counter() - sent, True, 0.1
            while busy:
                idle, cpu = time.perf_counter() - sent, time.process_time()
                time.sleep(step)
                busy = time.process_time() - cpu > IDLE * step
            print(f"{name}: raised after {raised:.2f} s, idle after {idle:.2f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore", gpcurves.GpcurvesWarning)
    for part in sys.argv[1:] or ["handover", "interrupt"]:
        {"handover": handover, "interrupt": interrupt}[part]()
