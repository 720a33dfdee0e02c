"""Processes to measure, and what they need around them."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

import psutil

HERE = Path(__file__).parent
MEDBENCH = [sys.executable, "-m", "medbench"]
BASELINE = [sys.executable, HERE / "baselines.py"]
# Peers must not look for a hub, and nothing may go through a proxy or carry a key.
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")},
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the process and its workers together."""


def measure(*command):
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=output, env=ENVIRONMENT)
        ended, sizes = threading.Event(), [0]

        def watch():
            while not ended.wait(0.25):
                with contextlib.suppress(psutil.Error):
                    sizes.append(sum(one.memory_info().rss for one in (process, *process.children(True))))

        threading.Thread(target=watch, daemon=True).start()
        exit_code = process.wait()
        seconds = time.perf_counter() - started
        ended.set()
        if exit_code:
            output.seek(0)
            sys.exit(f"{command} ended with {exit_code}:\n{output.read().decode()[-2000:]}")
    return Cost(seconds, max(sizes) / 1e6)


@contextlib.contextmanager
def stub(script, **flags):
    """Its base URL, and a function that gives its counts."""
    arguments = [f"--{name}={value}" for name, value in flags.items()]
    with subprocess.Popen([sys.executable, script, *arguments], stdout=subprocess.PIPE, text=True) as server:
        url = server.stdout.readline().strip()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            yield url, lambda: json.load(opener.open(url.removesuffix("/v1") + "/stats"))
        finally:
            server.kill()


def peer(work, name, requirement):
    """The folder of programs of an environment that holds this package alone."""
    programs = work / "peers" / name / "bin"
    if not programs.exists():
        subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run([programs / "pip", "install", "--quiet", requirement], check=True)
    return programs
