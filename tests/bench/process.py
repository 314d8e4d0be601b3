"""The driver's handle on a worker. The process is stopped except while it has a request, so that no
idle thread spins while another library is timed."""

import multiprocessing
import os
import signal
from contextlib import suppress
from typing import Any
from unittest import mock

from .benchmarks import BENCHMARKS
from .setting import Setting


class WorkerFailed(Exception):
    pass


TOO_SLOW = "it was stopped for taking too long"


def serve(*arguments: Any) -> None:
    from . import worker  # the driver itself needs no NumPy

    worker.serve(*arguments)


class Worker:
    def __init__(self, name: str, setting: Setting) -> None:
        benchmark = BENCHMARKS[name]
        spawn = multiprocessing.get_context("spawn")
        self.pipe, theirs = spawn.Pipe()
        arguments = (theirs, benchmark.module, benchmark.kind, setting)
        self.process = spawn.Process(target=serve, args=arguments)
        environment = benchmark.environment | {"OPENBLAS_NUM_THREADS": "1"}
        if prefix := setting.prefixes.get(benchmark.module):
            # NumPy would load the system's first, which may be too old for conda-forge's builds.
            preloaded = os.environ.get("LD_PRELOAD", "")
            environment["LD_PRELOAD"] = f"{prefix}/lib/libstdc++.so.6 {preloaded}"
        with mock.patch.dict(os.environ, environment):
            self.process.start()
        theirs.close()

    def post(self, request: str, *arguments: object) -> None:
        assert self.process.pid
        with suppress(OSError):  # answer() reports a process that has died
            os.kill(self.process.pid, signal.SIGCONT)
            self.pipe.send((request, arguments))

    def answer(self) -> Any:
        assert self.process.pid
        try:
            result, failure = self.pipe.recv()
            os.kill(self.process.pid, signal.SIGSTOP)
            # While its threads still run, those of the next to wake are crowded onto one core.
            os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        except (EOFError, OSError):
            self.process.join()
            is_slow = self.process.exitcode == -signal.SIGPROF
            result, failure = None, TOO_SLOW if is_slow else "its process died"
        if failure:
            raise WorkerFailed(failure)
        return result

    def close(self) -> None:
        self.process.kill()
        self.process.join()
