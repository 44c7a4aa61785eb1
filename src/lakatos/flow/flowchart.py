"""A workflow as a Mermaid flowchart, drawn from the graph that runs."""

import re
from collections.abc import Iterator

from lakatos.flow.graph import Block, Gate, Group, Human, Map, ModelCall, Node, Repeat, Workflow


def mermaid(workflow: Workflow) -> str:
    return "\n".join(["flowchart TD", *(f"  {line}" for line in _group(workflow.body, "n"))]) + "\n"


def _label(*lines: str) -> str:
    """In quotes, with whatever Mermaid or HTML would act on as an entity."""
    plain = (re.sub(r"[^\w .,:+*/=()\[\]'!-]", lambda c: f"#{ord(c[0])};", " ".join(line.split())) for line in lines)
    return f'"{"<br/>".join(filter(None, plain))}"'


def _conditions(node: Node) -> list[str]:
    said = [f"when {node.when.text}"] if node.when else []
    if isinstance(node.loop, Map):
        said.append(f"for each of {node.loop.over.text}")
    elif isinstance(node.loop, Repeat):
        said.append(f"up to {node.loop.times.text} times")
        said += [f"until {node.loop.until.text}"] if node.loop.until else []
        said += [f"while {node.loop.condition.block.reference.rpartition(':')[2]}"] if node.loop.condition else []
    return said


def _node(node: Node, name: str) -> Iterator[str]:
    match node.action:
        case Group():
            yield f"subgraph {name} [{_label(', '.join([node.name, *_conditions(node)]))}]"
            yield from (f"  {line}" for line in _group(node.action, name))
            yield "end"
            return
        case ModelCall(role=role, turns=turns):
            shape, what = "([{}])", f"{'agent' if turns else 'model'}: {role}"
        case Human():
            shape, what = "[/{}/]", "a person"
        case Block(reference=reference):
            shape, what = "[{}]", reference.rpartition(":")[2]
        case Gate(condition=condition):
            shape, what = "{{{}}}", condition.text
        case Workflow(name=called):
            shape, what = "[[{}]]", f"workflow: {called}"
    yield name + shape.format(_label(node.name, what, *_conditions(node)))


def _group(group: Group, prefix: str) -> Iterator[str]:
    names = {node.name: f"{prefix}_{number}" for number, node in enumerate(group.nodes, 1)}
    before: dict[str, set[str]] = {}
    for node in group.nodes:
        yield from _node(node, names[node.name])
        implied = set().union(*(before[each] for each in node.needs))
        before[node.name] = implied | node.needs
        edges = {edge.source: edge.condition for edge in node.edges}
        # An arrow that a longer path implies would only clutter the picture.
        for source in sorted((node.needs - implied) | edges.keys()):
            condition = edges.get(source)
            yield f"{names[source]} -->{f'|{_label(condition.text)}|' if condition else ''} {names[node.name]}"
