"""Signals, threads, memory and imports. Most of these need an interpreter of their own."""

import importlib.metadata
import io
import os
import re
import signal
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

import pytest

import gpcurves

LARGE = """
import os, signal, sys, threading, time
import numpy as np
import gpcurves
def mesh(side):
    at = np.arange(side * side).reshape(side, side)
    across, down = (at[:, :-1], at[:, 1:]), (at[:-1], at[1:])
    return np.vstack([np.c_[a.ravel(), b.ravel()] for a, b in (across, down)])
values = dict(enumerate(np.random.default_rng(1).normal(size=400)))
"""
posix = pytest.mark.skipif(os.name != "posix", reason="it needs signals or fork")


def python(code):
    """What the code prints. It must end well, and say nothing on standard error."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@posix
@pytest.mark.parametrize(
    "call",
    [
        "run('fig1', simulation={'precision': 1e-3}, methods='simulation', out='out'",
        "run('fig1', cavity={'precision': 1e-4}, methods='cavity'",
        "predict(mesh(40), precision=1e-4",
        "variance(mesh(100), range(0, 10_000, 7), solver='iterative', precision=1e-3",
        "backtest(mesh(20), values, repeats=1000",
    ],
)
def test_ctrl_c_ends_the_call_and_its_work(call):
    """Each call would take many minutes. The timer also shows that the GIL is free."""
    code = f"""{LARGE}
import warnings
warnings.simplefilter("ignore")
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    gpcurves.{call}, threads=1, quiet=True)
except KeyboardInterrupt:
    busy = True
    while busy:
        before = time.process_time()
        time.sleep(0.2)
        busy = time.process_time() - before > 0.005
    again = gpcurves.run('quick', nu=0.1, methods='eigenvalue', out='out', quiet=True)
    print(again.curves['nu'][0])
"""
    assert python(code) == "0.1\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc and a limit on address space")
def test_running_out_of_memory_is_an_exception():
    code = f"""{LARGE}
import resource, scipy.sparse
empty = scipy.sparse.coo_array((90_000_000, 90_000_000))
gpcurves.inspect(mesh(5))
used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200_000_000, resource.RLIM_INFINITY))
try:
    gpcurves.inspect(empty, quiet=True)
except gpcurves.OutOfMemoryError:
    print(gpcurves.inspect(mesh(5)).nodes)
"""
    assert python("import os; os.environ['RAYON_NUM_THREADS'] = '1'" + code) == "25\n"


@posix
def test_a_forked_process_can_compute():
    code = f"""{LARGE}
import multiprocessing, warnings
warnings.simplefilter("ignore", DeprecationWarning)
gpcurves.variance(mesh(5))
with multiprocessing.get_context('fork').Pool(1) as pool:
    print(pool.apply(gpcurves.variance, [mesh(5)]).data['nodes'])
"""
    assert python(code) == "25\n"


def test_only_numpy_is_needed():
    code = f"""{LARGE}
gpcurves.fit(mesh(20), values, p=2, quiet=True)
print(sorted({{'scipy', 'pandas', 'networkx', 'igraph'}} & set(sys.modules)))
"""
    assert python(code) == "[]\n"
    assert importlib.metadata.requires("gpcurves") == ["numpy>=1.26"]


def test_calls_on_several_threads_keep_apart(small):
    found = {}

    def work(seed):
        found[seed] = gpcurves.run(small, seed=seed, methods="cavity").data

    threads = [threading.Thread(target=work, args=[seed]) for seed in (1, 2, 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found[2] == gpcurves.run(small, seed=2, methods="cavity").data != found[3]


def test_progress_goes_to_pythons_stderr(monkeypatch):
    class Stopping(io.StringIO):
        def write(self, text):
            if re.match(r"(pilots|replicas|top-ups): \d+%.* s so far", text):
                raise KeyboardInterrupt

    monkeypatch.setattr("sys.stderr", Stopping())
    with pytest.raises(KeyboardInterrupt):
        gpcurves.run("fig1", cavity={"precision": 1e-4}, methods="cavity", threads=1)


def test_the_package_is_complete():
    names = {file.name for file in importlib.metadata.files("gpcurves")}
    assert {"py.typed", "_core.pyi", "LICENSE-MIT", "LICENSE-APACHE"} <= names
    metadata = importlib.metadata.distribution("gpcurves")
    assert "-abi3-" in metadata.read_text("WHEEL")
    assert metadata.version == gpcurves.__version__
    assert "import gpcurves" in metadata.read_text("METADATA")


@posix
def test_the_command_has_its_statuses_and_dies_of_ctrl_c():
    command = Path(sysconfig.get_path("scripts"), "reproduce")
    assert subprocess.check_output([command, "-V"], text=True).split()[1] == gpcurves.__version__
    assert subprocess.run([command, "inspect", "absent"], capture_output=True).returncode == 2
    with subprocess.Popen([command, "fig1"], stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
