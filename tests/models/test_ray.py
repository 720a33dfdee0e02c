"""Replicas on a real two-node cluster. Models are defined in functions, so that they travel by value."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from builders import cli, exam, row, write

import medbench
from medbench import InputError, ModelError, Ray
from medbench.models.replicas.placement import capacity

on_ray = pytest.mark.ray
ROWS = 24
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Without it, Ray finds its own address by aiming a socket at a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "disabled",
}


@pytest.fixture(scope="module")
def isolated():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.fail("run these with loopback alone: unshare -rn sh -c 'ip link set lo up && pytest -m ray'")
    # Not pytest's folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        for name, value in {**QUIET, "HOME": home, "RAY_TMPDIR": home}.items():
            patch.setenv(name, value)
        patch.delenv("RAY_ADDRESS", raising=False)
        # A head that finds this file does not ask for cloud metadata.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        yield home


@pytest.fixture(scope="module")
def add_node(isolated):
    return lambda cluster, **options: cluster.add_node(
        node_ip_address="127.0.0.1", object_store_memory=80 * 2**20, plasma_directory=isolated, **options
    )


@pytest.fixture(scope="module")
def cluster(add_node):
    """Two nodes of one CPU. The second has a GPU that is only a number."""
    from ray.cluster_utils import Cluster

    cluster = Cluster(enable_token_auth=False)
    try:
        quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
        add_node(cluster, include_dashboard=False, _system_config=quick)
        add_node(cluster, num_gpus=1)
        yield cluster
    finally:
        cluster.shutdown()


@pytest.fixture
def suite(tmp_path):
    return write(tmp_path / "MedBench", {"Med-Exam": exam(ROWS)})


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "log"
    path.touch()
    return path


def events(log, kind):
    return [line.split()[1:] for line in log.read_text().splitlines() if line.startswith(kind)]


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


def reply_to(prompt):
    return f"<{'ABCD'[sum(prompt.encode()) % 4]}> {prompt[:6]}"


def logging_model(log, hold_at):
    """Logs each load and call. A replica's call number `hold_at` waits until a file `go` is made."""

    class Logging:
        calls = 0

        def __call__(self, prompt):
            import ray

            if not self.calls:
                self.note("load", ray.get_runtime_context().get_node_id(), ray.get_gpu_ids())
            self.calls += 1
            self.note("call", prompt.split()[0])
            print("chatter of a worker")
            if self.calls == hold_at:
                self.note("held")
                while not log.with_name("go").exists():
                    time.sleep(0.02)
            return f"<{'ABCD'[sum(prompt.encode()) % 4]}> {prompt[:6]}"

        def note(self, kind, *words):
            with log.open("a") as file:
                file.write(" ".join(map(str, [kind, os.getpid(), *words])) + "\n")

    return Logging()


def zip_without_ray(suite, tmp_path):
    return medbench.run(suite, reply_to, tmp_path / "plain").submission.read_bytes()


@pytest.fixture
def in_background(log):
    with ThreadPoolExecutor() as pool:
        yield pool.submit
        log.with_name("go").touch()


@on_ray
def test_a_killed_worker_costs_one_call_and_is_replaced(cluster, suite, log, tmp_path, in_background, capfd):
    import ray

    run = in_background(
        medbench.run, suite, logging_model(log, 3), tmp_path / "run", ray=Ray(cluster.address)
    )
    wait_until(lambda: len(events(log, "held")) == 2)
    assert len({node for _, node, _ in events(log, "load")}) == 2
    os.kill(int(events(log, "held")[0][0]), signal.SIGKILL)
    wait_until(lambda: len(events(log, "held")) == 3)
    log.with_name("go").touch()

    assert run.result(90).submission.read_bytes() == zip_without_ray(suite, tmp_path)
    loaded = [pid for pid, *_ in events(log, "load")]
    assert len(loaded) == len(set(loaded)) == 3
    assert len(events(log, "call")) == ROWS + 1
    printed = capfd.readouterr()
    assert printed.out == ""
    assert "Replicas: 3 loaded, 1 lost" in printed.err
    assert not ray.is_initialized()
    wait_until(lambda: not any(map(is_running, loaded)))


@on_ray
def test_a_removed_node_costs_one_call(cluster, add_node, suite, log, tmp_path, in_background):
    run = in_background(
        medbench.run, suite, logging_model(log, 3), tmp_path / "run", ray=Ray(cluster.address)
    )
    wait_until(lambda: len(events(log, "held")) == 2)
    (node,) = cluster.worker_nodes
    (doomed,) = (pid for pid, where, _ in events(log, "load") if where == node.node_id)
    cluster.remove_node(node, allow_graceful=False)
    try:
        wait_until(lambda: not is_running(doomed))
        log.with_name("go").touch()
        assert run.result(90).submission.read_bytes() == zip_without_ray(suite, tmp_path)
    finally:
        add_node(cluster, num_gpus=1)
    assert (len(events(log, "load")), len(events(log, "call"))) == (2, ROWS + 1)


@on_ray
def test_a_row_that_kills_its_replica_fails_alone(cluster, log, tmp_path):
    def fragile(prompt):
        time.sleep(0.2)
        if prompt == "fatal":
            with log.open("a") as file:
                file.write("died\n")
            os._exit(1)
        time.sleep(0.2)
        return prompt

    suite = write(tmp_path / "MedBench", {"MedHC": [row("one"), row("fatal"), row("two")]})
    result = medbench.run(
        suite, fragile, tmp_path / "run", concurrency=3, ray=Ray(cluster.address, replicas=1)
    )
    assert (result.failed, result.remaining, len(events(log, "died"))) == (1, {"MedHC": 1}, 3)
    assert any("lost in each of 3 tries" in note for note in result.notes)


@on_ray
def test_a_run_resumes_with_or_without_ray(cluster, suite, tmp_path):
    out = tmp_path / "run"
    medbench.run(suite, "baseline", out, limit=5)
    cli("run", suite, "--model", "baseline", "--out", out, "--limit", 15, "--ray", cluster.address)
    last = medbench.run(suite, "baseline", out)
    assert last.asked == ROWS - 15
    plain = medbench.run(suite, "baseline", tmp_path / "plain")
    assert last.submission.read_bytes() == plain.submission.read_bytes()


@on_ray
def test_gpus_place_a_replica_and_the_callers_connection_stays(cluster, suite, log, tmp_path):
    import ray

    with ray.init(cluster.address, log_to_driver=False):
        result = medbench.run(
            suite, logging_model(log, 0), tmp_path / "a", ray=Ray("auto", gpus_per_replica=1)
        )
        assert result.complete
        ((pid, node, gpus),) = events(log, "load")
        assert (node, gpus) == (next(iter(cluster.worker_nodes)).node_id, "[0]")
        assert ray.is_initialized()
        wait_until(lambda: not is_running(pid))
        with pytest.raises(ModelError, match="already connected to Ray at"):
            medbench.run(suite, "baseline", tmp_path / "b", ray=Ray("127.0.0.1:1"))


@on_ray
@pytest.mark.parametrize("replicas", [None, 1])
def test_no_room(cluster, suite, tmp_path, monkeypatch, replicas):
    monkeypatch.setattr("medbench.models.replicas.model._SECONDS_WITHOUT_ROOM", 1)
    with pytest.raises(ModelError, match="no room for a replica, which takes 1 CPU and 2 GPUs"):
        medbench.run(
            suite,
            "baseline",
            tmp_path / "run",
            ray=Ray(cluster.address, replicas=replicas, gpus_per_replica=2),
        )


@on_ray
def test_medbench_missing_on_the_workers(cluster, suite, tmp_path):
    import ray

    (tmp_path / "shadow").mkdir()
    (tmp_path / "shadow/sitecustomize.py").write_text(
        "import sys\n"
        "class Hide:\n"
        "    def find_spec(self, name, *_):\n"
        "        if name == 'medbench':\n"
        "            raise ModuleNotFoundError(\"No module named 'medbench'\")\n"
        "sys.meta_path.insert(0, Hide())\n"
    )
    hidden = {"env_vars": {"PYTHONPATH": str(tmp_path / "shadow")}}
    with (
        ray.init(cluster.address, runtime_env=hidden, log_to_driver=False),
        pytest.raises(ModelError) as raised,
    ):
        medbench.run(suite, "baseline", tmp_path / "run", ray=Ray("auto", replicas=1))
    assert str(raised.value) == "a Ray worker cannot import medbench; install it on every node"


@on_ray
def test_a_model_that_cannot_load(cluster, suite, tmp_path):
    done = cli("run", suite, "--model", "hf:/no/such", "--out", tmp_path / "run", "--ray", cluster.address)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "error: cannot load hf:/no/such: /no/such is not a folder with a config.json\n"


@on_ray
def test_a_function_can_stop_the_run(cluster, suite, tmp_path):
    def broke(prompt):
        raise ModelError("no credit")

    with pytest.raises(ModelError, match=r"^no credit$"):
        medbench.run(suite, broke, tmp_path / "run", ray=Ray(cluster.address))


@on_ray
def test_ctrl_c_releases_the_replicas(cluster, suite, log, tmp_path):
    """The caller stays connected, so it is not Ray's clean-up after a job that frees them."""
    import ray

    def interrupt():
        wait_until(lambda: len(events(log, "held")) == 2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with ray.init(cluster.address, log_to_driver=False):
        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            medbench.run(suite, logging_model(log, 3), tmp_path / "run", name="m", ray=Ray("auto"))
        wait_until(lambda: not any(is_running(pid) for pid, *_ in events(log, "load")))
    assert medbench.run(suite, reply_to, tmp_path / "run", name="m").asked == ROWS - 4


@on_ray
@pytest.mark.parametrize(
    ("listening", "cause"), [(False, "refused"), (True, "no answer from Ray in 8 seconds")]
)
def test_an_address_without_ray(isolated, suite, tmp_path, listening, cause):
    hasty = (
        "from medbench import cli; from medbench.models.replicas import connection; "
        "connection._SECONDS_TO_JOIN = 8; cli.main()"
    )
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listening:
            server.listen()
        address = f"127.0.0.1:{server.getsockname()[1]}"
        arguments = ["run", suite, "--model", "baseline", "--out", tmp_path / "run", "--ray", address]
        done = subprocess.run(
            [sys.executable, "-c", hasty, *arguments], capture_output=True, text=True, timeout=60
        )
    assert (done.returncode, done.stdout) == (2, "")
    *warnings_of_ray, line = done.stderr.splitlines()
    assert listening or not warnings_of_ray
    assert "Traceback" not in done.stderr
    assert line.startswith(f"error: cannot join the Ray cluster at {address}: ")
    assert line.endswith(cause)


@on_ray
def test_a_function_that_cannot_be_pickled(isolated, suite, tmp_path):
    lock = threading.Lock()
    with pytest.raises(
        InputError, match=r"^m cannot be pickled for Ray \(cannot pickle '_thread.lock' object\)"
    ):
        medbench.run(suite, lambda prompt: str(lock), tmp_path / "run", name="m", ray=Ray("auto"))
    assert not (tmp_path / "run").exists()


def test_the_extra_is_missing(suite, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r'pip install "\.\[ray\]"'):
        medbench.run(suite, "baseline", tmp_path / "run", ray=Ray("auto"))
    assert medbench.run(suite, "baseline", tmp_path / "run").complete


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "--model qwen --ray auto",
            "--ray runs `hf:ID_OR_PATH`, `baseline` or a function, not an endpoint's",
        ),
        ("--model baseline --replicas 2", "--replicas and --gpus-per-replica need --ray"),
    ],
)
def test_flags_that_do_not_go_together(suite, tmp_path, arguments, message):
    done = cli("run", suite, "--out", tmp_path / "run", *arguments.split())
    assert done.returncode == 2
    assert done.stderr.startswith(f"error: {message}")


@pytest.mark.parametrize(
    "options",
    [
        *({"address": text} for text in ("", "local", "head", "head:x", "http://head:8265", None)),
        {"replicas": 0},
        *({"gpus_per_replica": gpus} for gpus in (-1, 1.5, 1e-9, float("nan"), float("inf"))),
    ],
)
def test_a_bad_placement(options):
    with pytest.raises(InputError):
        Ray(**{"address": "auto", **options})


@pytest.mark.parametrize(("gpus", "count"), [(0, 42), (1, 5), (2, 2), (4, 0), (0.4, 8), (0.1, 32)])
def test_room(gpus, count):
    assert capacity([{"CPU": 32, "GPU": 3}, {"CPU": 2, "GPU": 2}, {"CPU": 8}, {"GPU": 8}], gpus) == count
