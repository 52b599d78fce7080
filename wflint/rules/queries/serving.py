"""Which workflows are run by something other than the project's own code."""

from wflint.facts import Facts
from wflint.facts.serving import HandedOver, Served, ServedAs
from wflint.facts.workflows import Workflow
from wflint.rules.queries.workflows import with_inner, workflow_of


def may_be_served(facts: Facts, workflow: Workflow) -> bool:
    """A platform may run it, by itself or inside another."""
    known = {each.where.at: workflow_of(facts, each.workflow) for each in facts.of(ServedAs)}
    if not all(known.get(each.where.at) for each in facts.of(Served)):
        return True
    served = filter(None, (workflow_of(facts, each.workflow) for each in facts.of(ServedAs)))
    return any(
        part.where.at == workflow.where.at for each in served for part in with_inner(facts, each)
    )


def is_handed_over(facts: Facts, workflow: Workflow) -> bool:
    return any(each.workflow.at == workflow.where.at for each in facts.of(HandedOver))
