"""What a worker knows that never travels: the workflows themselves, and what they are run with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wfengine.running.served import MAX_TRIES
from wfengine.shape import CommittedWorkflow


@dataclass(frozen=True)
class Host:
    flows: Mapping[str, CommittedWorkflow]
    """By name."""
    store: Path
    """For agents' conversations. Every worker must see the same folder."""
    model: Any = None
    deps: Any = None
    stubs: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    max_tries: int = MAX_TRIES
    """How often a step may lose its worker."""


HOSTS: dict[str, Host] = {}
"""By task queue. Temporal makes the workflow object, so nothing can be handed to it."""
