"""Unsupervised expectation learning for multisensory binding: a Gamma-GWR. The equation numbers are that paper's."""

from multimodal_perception.binders.gwr.binder import GwrBinder

__all__ = ["GwrBinder"]
