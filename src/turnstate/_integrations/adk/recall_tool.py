"""The recall tool for ADK."""

from typing import Any

from google.adk.models.llm_request import LlmRequest
from google.adk.tools.base_tool import BaseTool
from google.genai import types

from .. import recall


class _Recall(BaseTool):
    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=recall.schema()
        )

    async def run_async(self, **_: Any) -> str:
        return recall.stand_in()


def offer(request: LlmRequest) -> None:
    """ADK runs the tools of the request, so the agent itself need not have this one."""
    if recall.NAME not in request.tools_dict:
        request.append_tools([_Recall(name=recall.NAME, description=recall.DESCRIPTION)])
