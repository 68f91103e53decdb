"""Sending traces to an OTLP receiver, as the standard OpenTelemetry variables ask."""

from collections.abc import Mapping
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.trace import StatusCode, set_span_in_context
from opentelemetry.util.re import parse_env_headers

from agent.journal.record import QuestionRecord
from agent.trace import Span

# A receiver that is down holds up the end of a command for this long.
_SECONDS = 3.0


class Telemetry:
    """It has a provider of its own, so a host program's tracing is left alone."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        capture = environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "")
        self._with_text = capture.lower() not in ("false", "no_content")
        resource = Resource.create({"service.name": environ.get("OTEL_SERVICE_NAME", "sunbae")})
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(_exporter(environ)))
        self._tracer = self._provider.get_tracer("sunbae")

    def send(self, record: QuestionRecord) -> None:
        about = {
            "gen_ai.operation.name": "invoke_agent",
            "sunbae.id": record.id,
            "sunbae.status": record.status,
            "sunbae.mode": record.answer["mode"],
            "user.id": record.viewer.user,
            "session.id": record.thread,
        }
        root = self._start("ask", record.started, about, record.question, record.answer["answer"])
        for span in record.spans:
            child = self._start(
                f"{span.kind} {span.name}",
                span.started,
                _about(span),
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
        self._provider.shutdown()

    def _start(
        self,
        name: str,
        started: float,
        about: dict[str, Any],
        input: str,
        output: str,
        parent: Any = None,
    ) -> Any:
        # Langfuse and Phoenix both show these two.
        texts = {"input.value": input, "output.value": output} if self._with_text else {}
        return self._tracer.start_span(
            name,
            set_span_in_context(parent) if parent else None,
            attributes={key: value for key, value in (about | texts).items() if value is not None},
            start_time=int(started * 1e9),
        )


def _about(span: Span) -> dict[str, Any]:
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


def _exporter(environ: Mapping[str, str]) -> SpanExporter:
    # The exporters read these themselves, but only from the process, not from the home's .env.
    def setting(name: str) -> str:
        names = (f"OTEL_EXPORTER_OTLP_TRACES_{name}", f"OTEL_EXPORTER_OTLP_{name}")
        return next(filter(None, map(environ.get, names)), "")

    endpoint = setting("ENDPOINT")
    headers = dict(parse_env_headers(setting("HEADERS"), liberal=True))
    seconds = None if setting("TIMEOUT") else _SECONDS
    if setting("PROTOCOL") == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc

        return grpc.OTLPSpanExporter(endpoint, headers=headers, timeout=seconds)
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as http

    if "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT" not in environ:
        endpoint = f"{endpoint.rstrip('/')}/v1/traces"
    return http.OTLPSpanExporter(endpoint, headers=headers, timeout=seconds)
