"""Calls a running binding node's services, for the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rclpy

from multimodal_perception.errors import UserError
from multimodal_perception.nodes.interface import SERVICES
from multimodal_perception.nodes.messages import ros_type

_DISCOVERY, _ANSWER = 8.0, 120.0


class Client:
    def __init__(self, namespace: str) -> None:
        self._node = rclpy.create_node("teaching", namespace=f"/{namespace.strip('/')}")

    def call(self, service: str, /, **fields: Any) -> Any:
        kind = ros_type(SERVICES[service].type)
        client = self._node.create_client(kind, service)
        if not client.wait_for_service(_DISCOVERY):
            place = self._node.get_namespace()
            raise UserError(f"no binding node answers in the namespace {place}; check --namespace and ROS_DOMAIN_ID")
        future = client.call_async(kind.Request(**fields))
        rclpy.spin_until_future_complete(self._node, future, timeout_sec=_ANSWER)
        if not future.done():
            raise UserError(f"the binding node has not answered {service}; it may still do it")
        if not future.result().success:
            raise UserError(future.result().message)
        return future.result()


@contextmanager
def connected(namespace: str) -> Iterator[Client]:
    rclpy.init(args=[])
    try:
        yield Client(namespace)
    finally:
        rclpy.try_shutdown()
