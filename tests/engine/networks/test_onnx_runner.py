import os
import subprocess
import sys

import pytest

from optimistree.engine.networks import onnx_runner
from optimistree.engine.networks.layers import PLANES, Graph
from optimistree.engine.networks.onnx_runner import DeviceError, OnnxRunner

GRAPH = Graph.of_inputs(1, 1)
GRAPH.outputs = [PLANES]


@pytest.mark.parametrize("device", ["abacus", "azure"])
def test_a_missing_provider_is_an_error_that_lists_the_others(device):
    with pytest.raises(DeviceError, match=rf"no device '{device}'. Choose from .*onnx-cpu"):
        OnnxRunner(GRAPH, 2, device)


@pytest.mark.parametrize("package", ["onnx", "onnxruntime"])
def test_a_missing_package_names_the_extra(package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(DeviceError, match=r"pip install ..\[gpu\]"):
        OnnxRunner(GRAPH, 2, "cuda")


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_does_not_start_is_not_replaced_by_the_cpu(monkeypatch):
    monkeypatch.setattr(onnx_runner, "provider_for", lambda _: "MIGraphXExecutionProvider")
    with pytest.raises(DeviceError, match="did not start"):
        OnnxRunner(GRAPH, 2, "migraphx")


def test_telemetry_is_off_before_the_runtime_is_imported():
    program = """
import os, sys

class Watcher:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ["ORT_DISABLE_TELEMETRY"], flush=True)
            os._exit(0)

sys.meta_path.insert(0, Watcher())
from optimistree.engine.networks.onnx_runner import provider_for
provider_for("cuda")
"""
    variables = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", program], env=variables).strip() == b"1"
