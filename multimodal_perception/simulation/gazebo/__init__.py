"""The official iCub model in Gazebo. Import this before any other library: conda-forge's needs its own C++ runtime."""

from multimodal_perception.errors import UserError

try:
    import gz.transport  # noqa: F401
except ImportError as error:
    raise UserError(f"Gazebo's Python bindings are missing ({error}); run `make gazebo` in the checkout") from None
