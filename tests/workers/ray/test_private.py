"""After an upgrade of Ray, the test that fails here names the function to mend."""

import re
from pathlib import Path
from unittest import mock

import psutil
import pytest
from programs import is_gone, needs_ray, wait_until

from optimistree.workers.ray import private
from optimistree.workers.ray.local import local_ray

pytestmark = needs_ray


def test_no_other_file_uses_rays_private_parts():
    using = re.compile(r"\bray(\.\w+)*(\._[a-z]| import _)")
    files = Path(private.__file__).parents[1].rglob("*.py")
    assert [file.name for file in files if using.search(file.read_text("utf-8"))] == ["private.py"]


@pytest.mark.parametrize("allowed", [False, True])
def test_allow_automatic_start(allowed):
    import ray

    try:
        private.allow_automatic_start(allowed)
        with (
            mock.patch.object(ray, "init", side_effect=RuntimeError) as init,
            pytest.raises((RuntimeError, ray.exceptions.RaySystemError)),
        ):
            ray.put(0)
    finally:
        private.allow_automatic_start(True)
    assert init.called == allowed


def test_loopback_only(monkeypatch):
    from ray._private import ray_constants, services

    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)  # as on Linux by default
    monkeypatch.setattr(services, "node_ip_address_from_perspective", lambda _: "outside")
    assert services.get_node_ip_address() == "outside"
    with private.loopback_only():
        assert services.get_node_ip_address() in ("127.0.0.1", "::1")


def test_forget_token(monkeypatch):
    from ray._raylet import AuthenticationTokenLoader

    for token in ("1" * 64, "2" * 64):
        monkeypatch.setenv("RAY_AUTH_TOKEN", token)
        private.forget_token()
        assert token in str(AuthenticationTokenLoader.instance().get_token_for_http_header())
    private.forget_token()


@pytest.fixture(scope="class")
def running():
    with local_ray(3):
        yield


@pytest.mark.usefixtures("running")
class TestOnARunningRay:
    def test_current_node(self):
        assert private.current_node() is private.current_node() is not None

    def test_free(self):
        import ray

        [node] = ray.nodes()
        wait_until(lambda: private.free("CPU") == {node["NodeID"]: 3})
        ray.util.placement_group([{"CPU": 2}])
        wait_until(lambda: private.free("CPU") == {node["NodeID"]: 1})

    def test_shut_down_at_once(self):
        family = psutil.Process().children(recursive=True)
        [raylet] = [process for process in family if process.name() == "raylet"]
        family = [raylet, *raylet.children(recursive=True)]
        with mock.patch.object(private, "_kill_all", wraps=private._kill_all) as kill_all:
            private.shut_down_at_once()
        assert kill_all.called
        assert private.current_node() is None
        wait_until(lambda: all(map(is_gone, family)))
