"""OpenTelemetry spans for model calls. It needs the extra `otel`."""

from .._integrations.spans import instrument

__all__ = ["instrument"]
