"""Any OpenAI-compatible chat endpoint as a model."""

from medbench.models.endpoint.model import EndpointModel

__all__ = ["EndpointModel"]
