"""Sending traces to an OTLP receiver, configured by the standard OpenTelemetry variables."""

from collections.abc import Mapping
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.trace import StatusCode, set_span_in_context
from opentelemetry.util.re import parse_env_headers

from agent.journal.record import QuestionRecord
from agent.trace import Span

# The default timeout of an export. A receiver that is down delays a command's exit by this long.
_EXPORT_TIMEOUT_SECONDS = 3.0


class Telemetry:
    """Exports each question as an OpenTelemetry trace.

    It has its own tracer provider, so that a host program's tracing is not affected.
    """

    def __init__(self, environ: Mapping[str, str]) -> None:
        capture = environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "")
        self._with_text = capture.lower() not in ("false", "no_content")
        resource = Resource.create({"service.name": environ.get("OTEL_SERVICE_NAME", "sunbae")})
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(_make_exporter(environ)))
        self._tracer = self._provider.get_tracer("sunbae")

    def send(self, record: QuestionRecord) -> None:
        """Queue the question for export, as a root span with a child for each of its spans."""
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "sunbae.id": record.id,
            "sunbae.status": record.status,
            "sunbae.mode": record.answer["mode"],
            "user.id": record.viewer.user,
            "session.id": record.thread,
        }
        root = self._start_span(
            "ask", record.started, attributes, record.question, record.answer["answer"]
        )
        for span in record.spans:
            child = self._start_span(
                f"{span.kind} {span.name}",
                span.started,
                _span_attributes(span),
                span.input,
                span.output,
                root,
            )
            if span.error:
                child.set_status(StatusCode.ERROR, span.error if self._with_text else None)
            child.end(int((span.started + span.seconds) * 1e9))
        if record.status == "failed":
            root.set_status(StatusCode.ERROR)
        root.end()

    def close(self) -> None:
        """Export the queued spans and shut down."""
        self._provider.shutdown()

    def _start_span(
        self,
        name: str,
        started: float,
        attributes: dict[str, Any],
        input: str,
        output: str,
        parent: Any = None,
    ) -> Any:
        # Langfuse and Phoenix both display these two attributes.
        texts = {"input.value": input, "output.value": output} if self._with_text else {}
        return self._tracer.start_span(
            name,
            set_span_in_context(parent) if parent else None,
            attributes={
                key: value for key, value in (attributes | texts).items() if value is not None
            },
            start_time=int(started * 1e9),
        )


def _span_attributes(span: Span) -> dict[str, Any]:
    """Return the span's attributes under OpenTelemetry's GenAI conventions."""
    if span.kind == "tool":
        return {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": span.name}
    if span.kind != "model":
        return {}
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": span.details["model"],
        "gen_ai.usage.input_tokens": span.details.get("prompt_tokens"),
        "gen_ai.usage.output_tokens": span.details.get("completion_tokens"),
    }


def _make_exporter(environ: Mapping[str, str]) -> SpanExporter:
    # The exporters read these variables only from `os.environ`, which lacks the home's .env.
    def setting(name: str) -> str:
        names = (f"OTEL_EXPORTER_OTLP_TRACES_{name}", f"OTEL_EXPORTER_OTLP_{name}")
        return next(filter(None, map(environ.get, names)), "")

    endpoint = setting("ENDPOINT")
    headers = dict(parse_env_headers(setting("HEADERS"), liberal=True))
    seconds = None if setting("TIMEOUT") else _EXPORT_TIMEOUT_SECONDS
    if setting("PROTOCOL") == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc

        return grpc.OTLPSpanExporter(endpoint, headers=headers, timeout=seconds)
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as http

    if "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT" not in environ:
        endpoint = f"{endpoint.rstrip('/')}/v1/traces"
    return http.OTLPSpanExporter(endpoint, headers=headers, timeout=seconds)
