"""Models of the built-ins, and of the libraries that people configure workflows with."""

from collections.abc import Mapping

from wflint.evaluate.library import (
    built_ins,
    container_methods,
    context_managers,
    context_variables,
    digests,
    enums,
    function_tools,
    iteration,
    pydantic_models,
    records,
    standard,
    string_methods,
    testing,
)
from wflint.evaluate.values import Value

LIBRARY: Mapping[str, Value] = {
    **built_ins.TABLE,
    **container_methods.TABLE,
    **context_managers.TABLE,
    **context_variables.TABLE,
    **digests.TABLE,
    **enums.TABLE,
    **function_tools.TABLE,
    **iteration.TABLE,
    **pydantic_models.TABLE,
    **records.TABLE,
    **standard.TABLE,
    **string_methods.TABLE,
    **testing.TABLE,
}
