"""A tool: a typed function whose docstring is the model's manual, and that never raises."""

import inspect
import json
import logging
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Annotated, Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, validate_call

from agent.evidence import EvidenceSet
from agent.llm.chat import Json
from agent.tools.observations import Observation, SearchObservation, ToolError
from index.document import Document
from index.errors import SunbaeError
from index.filters import Filters
from index.search.view import IndexView
from index.viewer import Viewer

Count = Annotated[int, Field(ge=1, le=50)]
Length = Annotated[int, Field(ge=1, le=5000)]
Page = Annotated[int, Field(ge=1)]

log = logging.getLogger(__name__)


class ToolContext:
    """What the tools of one question share: the viewer's index and the evidence so far."""

    def __init__(self, view: IndexView, contexts: Mapping[str, str] | None = None) -> None:
        self.view, self.timezone = view, view.timezone
        self.people = view.people()
        self.evidence_set = EvidenceSet(view.timezone)
        # The search context from earlier turns, by query. Only the user's question has one, since
        # the model's own queries make sense alone.
        self.contexts = contexts or {}

    @property
    def viewer(self) -> Viewer:
        return self.view.viewer

    def document(self, reference: str) -> Document | None:
        """Return the document with this evidence key, id or link, if the viewer may read it."""
        evidence = self.evidence_set.get(reference)
        return self.view.document(evidence.hit.id if evidence else reference)

    def search(
        self, tool: str, query: str, k: int, preview_length: int | None, filters: Filters
    ) -> SearchObservation:
        """Search the index on behalf of a tool, and add the hits as evidence."""
        context = self.contexts.get(query, "")
        hits = self.view.search(query, k=k, filters=filters, context=context)
        results = [self.evidence_set.add(hit, searched=True) for hit in hits]
        return SearchObservation.of(tool, query, results, preview_length)


class Tool:
    """A function that the model can call. Its arguments are validated, and errors are returned.

    The tool is offered only if the viewer has a document that matches `needs`.
    """

    def __init__(self, name: str, run: Callable[..., Observation], needs: Filters) -> None:
        self.name = name
        self.needs = needs
        self.description = " ".join((run.__doc__ or "").split())
        self._function: Any = run
        self._parameters = inspect.signature(run).parameters

    @cached_property
    def _run(self) -> Callable[..., Observation]:
        # Built at the first call: it takes milliseconds, and a question calls few of its tools.
        run: Callable[..., Observation] = self._function
        return validate_call(config=ConfigDict(coerce_numbers_to_str=True))(run)

    @property
    def signature(self) -> str:
        """The tool's name and parameters, as the model sees them."""
        shown = (
            name if p.default in (p.empty, None, ()) else f"{name}={json.dumps(p.default)}"
            for name, p in self._parameters.items()
        )
        return f"{self.name}({', '.join(shown)})"

    @property
    def manual(self) -> str:
        """The tool's entry in the prompt."""
        return f"{self.signature}: {self.description}"

    @cached_property
    def schema(self) -> Json:
        """The JSON Schema of its arguments."""
        return TypeAdapter(self._function).json_schema()

    @property
    def function(self) -> Json:
        """The tool's definition for an endpoint's function calling."""
        return {"name": self.name, "description": self.description, "parameters": self.schema}

    def with_defaults(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """Return the arguments with the defaults filled in, so that equivalent calls are equal."""
        parameters = self._parameters.items()
        return {name: p.default for name, p in parameters if p.default is not p.empty} | dict(args)

    def __call__(self, /, **args: Any) -> Observation:
        try:
            return self._run(**args)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return ToolError(tool=self.name, message=f"{'; '.join(faults)}. Call {self.signature}.")
        except SunbaeError as error:
            return ToolError(tool=self.name, message=str(error))
        except Exception:
            log.debug("%s failed", self.name, exc_info=True)
            return ToolError(tool=self.name, message="The tool failed; try another.")
