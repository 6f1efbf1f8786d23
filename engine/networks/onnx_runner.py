"""Running a network through ONNX Runtime, which is how GPUs are reached."""

import os
from typing import Any

from optimistree.engine.networks.layers import Floats, Graph

_ALIASES = {"onnx-cpu": "cpu", "directml": "dml"}
_SUFFIX, _CUDA = "ExecutionProvider", "CUDAExecutionProvider"
_NOT_DEVICES = {"AzureExecutionProvider"}  # it would run the network on the CPU
# By default CUDA times every algorithm for each new size of batch, and a search sends many sizes.
# It also multiplies with ten bits of mantissa, which no games have shown to be a gain.
_OPTIONS = {_CUDA: {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}}
_INSTALL = 'pip install ".[gpu]", in the clone'


class DeviceError(ValueError):
    """The device that was asked for cannot be used."""


class OnnxRunner:
    """Threads may share one."""

    def __init__(self, graph: Graph, size: int, device: str) -> None:
        provider = provider_for(device)
        from optimistree.engine.networks.onnx_graph import INPUTS, serialised

        runtime = _runtime(device)
        if provider == _CUDA:
            runtime.preload_dlls()  # or it would miss the CUDA libraries that pip installed
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # the search has its own workers
        model, self._inputs = serialised(graph, size), INPUTS
        advice = "Check its drivers and libraries, or use the device cpu."
        try:
            providers = [(provider, _OPTIONS.get(provider, {}))]
            self._session = runtime.InferenceSession(model, options, providers, enable_fallback=0)
        except Exception as error:  # its own errors have no common base
            raise DeviceError(f"The device {device} did not start: {error}. {advice}") from error
        if provider not in self._session.get_providers():  # it only warns, and takes the CPU
            raise DeviceError(f"The device {device} did not start. {advice}")

    def run(self, planes: Floats, features: Floats) -> list[Floats]:
        """Each output has a row for each position."""
        inputs = dict(zip(self._inputs, (planes, features), strict=True))
        return list(self._session.run(None, inputs))


def provider_for(device: str) -> str:
    """ONNX Runtime's name for a device, such as cuda. DeviceError if it has no such provider."""
    providers = set(_runtime(device).get_available_providers()) - _NOT_DEVICES
    found = {name.removesuffix(_SUFFIX).lower(): name for name in providers}
    if (name := _ALIASES.get(device, device)) not in found:
        choices = ", ".join(sorted({*found, "onnx-cpu"}))
        raise DeviceError(
            f"The installed ONNX Runtime has no device {device!r}. Choose from {choices}, or"
            f" install a build that has it. For cuda, uninstall onnxruntime and run: {_INSTALL}"
        )
    return str(found[name])


def _runtime(device: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # after the import would be too late
    try:
        import onnx  # noqa: F401
        import onnxruntime
    except ImportError as error:
        message = f"The device {device!r} needs ONNX Runtime ({error}). Run: {_INSTALL}"
        raise DeviceError(message) from error
    onnxruntime.disable_telemetry_events()  # Windows has its own
    return onnxruntime
