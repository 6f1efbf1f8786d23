"""The node provider of `cluster.yaml`, for a fixed list of machines.

Ray's own knows of a head only through a file in the /tmp where `ray up` ran. Without that file,
`ray exec` finds no head and `ray down` stops nothing. This one takes `head_ip` to be there.
"""

from typing import Any

from optimistree.workers.ray import private


class Machines(private.local_provider()):  # type: ignore[misc]
    def __init__(self, provider_config: dict[str, Any], cluster_name: str) -> None:
        super().__init__(provider_config, cluster_name)
        private.record_head(self)

    @staticmethod
    def fillout_available_node_types_resources(config: dict[str, Any]) -> dict[str, Any]:
        """Ray fills in the node types and its defaults only for a provider of the type `local`."""
        placeholders = "available_node_types", "max_workers", "setup_commands"
        given = {key: value for key, value in config.items() if key not in placeholders}
        local = given | {"provider": config["provider"] | {"type": "local"}}
        return private.with_defaults(local) | {"provider": config["provider"]}
