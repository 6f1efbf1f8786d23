"""The manifest and the image's recipe, as far as they can be checked with no Kubernetes."""

import os
import re
import tomllib
from pathlib import Path

import pytest
from programs import needs_ray

pytestmark = needs_ray  # which brings yaml and jsonschema

CHECKOUT = Path(__file__).parents[2]
CRD = os.getenv("KUBERAY_CRD")
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())


def documents(path):
    import yaml

    return list(yaml.safe_load_all(Path(path).read_text()))


def test_the_cluster_has_a_token_and_admits_only_its_own_pods():
    policy, cluster = documents(CHECKOUT / "cluster/kuberay.yaml")
    own = {"podSelector": {"matchLabels": {"ray.io/cluster": cluster["metadata"]["name"]}}}
    assert policy["spec"] == own | {"policyTypes": ["Ingress"], "ingress": [{"from": [own]}]}
    assert cluster["spec"]["authOptions"] == {"mode": "token"}


def test_the_manifest_names_the_ray_that_the_image_gets():
    from packaging.requirements import Requirement

    [ray] = [r for r in map(Requirement, PROJECT["project"]["dependencies"]) if r.name == "ray"]
    assert documents(CHECKOUT / "cluster/kuberay.yaml")[1]["spec"]["rayVersion"] in ray.specifier


def test_the_image_gets_every_folder_of_the_package():
    copied = re.findall(
        r"^COPY (\w+) /source/\1$", (CHECKOUT / "cluster/Dockerfile").read_text(), re.M
    )
    assert sorted(copied) == sorted(PROJECT["tool"]["setuptools"]["package-dir"].values())


def closed(schema):
    """With unknown fields refused, as kubectl does."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return inner | {"additionalProperties": False} if "properties" in schema else inner


@pytest.mark.skipif(not CRD, reason="set KUBERAY_CRD to KubeRay's ray.io_rayclusters.yaml")
def test_the_cluster_fits_kuberays_schema():
    import jsonschema

    [schema] = [v["schema"] for v in documents(CRD)[0]["spec"]["versions"] if v["name"] == "v1"]
    validator = jsonschema.Draft4Validator(closed(schema["openAPIV3Schema"]))
    cluster = documents(CHECKOUT / "cluster/kuberay.yaml")[1]
    validator.validate(cluster)
    cluster["spec"]["authOption"] = {}
    assert not validator.is_valid(cluster)
