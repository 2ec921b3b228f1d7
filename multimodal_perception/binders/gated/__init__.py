"""Droniou, Ivaldi and Sigaud (2015): Deep unsupervised network for multimodal perception, representation and
classification. The equation numbers are that paper's."""

from multimodal_perception.binders.gated.binder import GatedBinder

__all__ = ["GatedBinder"]
