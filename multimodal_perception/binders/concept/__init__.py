"""The default binder: a concept is whatever the senses can agree on."""

from multimodal_perception.binders.concept.binder import ConceptBinder

__all__ = ["ConceptBinder"]
