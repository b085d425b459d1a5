"""The nodes on hosts of their own, made of network namespaces that lead nowhere else."""

import ipaddress
import json
import os
import re
import shutil
import subprocess
import uuid

import pytest

from action_understanding.files import cache_folder

pytestmark = pytest.mark.usefixtures("networks")

PLANNER = """
import time
from action_understanding.ros.client import Client
with Client({namespace!r}, max_age=5.0) as people:
    while not len(people.actors) == len(people.intents) == 2:
        time.sleep(0.01)
    print("outcome", people.wait_for_event("handshake", "end", timeout=0.1).outcome.name)
"""


def ip(*words):
    return subprocess.run(["ip", *words], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def make_host():
    """A function that makes a host with nothing but loopback, and returns its name."""
    names = []

    def make_host():
        name = f"test_{uuid.uuid4().hex[:8]}"
        try:
            ip("netns", "add", name)
            names.append(name)
            ip("-n", name, "link", "set", "lo", "up")
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("needs iproute2, and the privilege to make network namespaces")
        return name

    yield make_host
    for name in names:
        ip("netns", "delete", name)


def on(host):
    """Return a command's prefix. With shared memory in common, DDS could go round the network."""
    return ["ip", "netns", "exec", host, "sh", "-c", 'mount -t tmpfs - /dev/shm && exec "$@"', "-"]


def test_the_other_nodes_work_on_a_host_that_gets_no_pictures(
    make_host, graph, demo_clip, monkeypatch
):
    head, base = make_host(), make_host()
    ip("-n", head, "link", "add", "wire", "type", "veth", "peer", "name", "wire", "netns", base)
    for number, host in enumerate((head, base), 1):
        ip("-n", host, "address", "add", f"192.0.2.{number}/24", "dev", "wire")
        ip("-n", host, "link", "set", "wire", "up")
        ip("-n", host, "route", "add", "default", "dev", "wire")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")

    graph.start("tube_node", prefix=on(head))
    graph.start("source_node", prefix=on(head), source=demo_clip, loop="true")
    graph.start("progress_node", prefix=on(base), input_timeout=10.0)
    graph.start("intent_node", prefix=on(base), input_timeout=10.0)
    planner = graph.run("-c", PLANNER.format(namespace=graph.namespace), prefix=on(base))

    assert planner.wait() == 0
    assert "outcome TIMED_OUT" in planner.output
    (wire,) = json.loads(ip("-n", base, "-json", "-stats", "link", "show", "wire"))
    assert 0 < wire["stats64"]["rx"]["bytes"] < 5 * 640 * 480 * 3


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_with_a_copied_model_folder_the_nodes_work_offline_and_address_only_dds(
    make_host, graph, tmp_path
):
    host, home, trace = make_host(), tmp_path / "home", tmp_path / "trace"
    # The weights that only torch reads are most of the folder.
    lighter = shutil.ignore_patterns("*.safetensors")
    shutil.copytree(cache_folder() / "networks", tmp_path / "copy" / "networks", ignore=lighter)
    home.mkdir()
    environment = {
        **{name: value for name, value in os.environ.items() if "ROS" in name or "PATH" in name},
        "HOME": str(home),
        "ACTION_UNDERSTANDING_HOME": str(tmp_path / "copy"),
    }
    calls = "trace=socket,connect,sendto,sendmsg,sendmmsg"
    strace = ["strace", "-f", "--seccomp-bpf", "-s", "4", "-e", calls, "-o", trace]
    command = ["-m", "action_understanding", "demo", "--device=cpu"]
    demo = graph.run(*command, prefix=[*on(host), *strace], env=environment, cwd=tmp_path)
    assert demo.wait() == 0, demo.output
    assert "person 2" in demo.output

    text = trace.read_text()
    assert not re.search(r"socket\(AF_INET6?, SOCK_STREAM|AF_INET6, sin6", text)
    addressed = set(re.findall(r'sin_port=htons\((\d+)\), sin_addr=inet_addr\("(.*?)"', text))
    assert addressed
    first_port = 7400 + 250 * int(os.environ["ROS_DOMAIN_ID"])  # By the RTPS standard.
    for port, address in addressed:
        assert first_port <= int(port) < first_port + 250
        assert ipaddress.ip_address(address).is_loopback or address == "239.255.0.1"
    shutil.rmtree(tmp_path / "copy")
