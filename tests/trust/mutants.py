"""Every small change to the functions of a module: one mutant a change."""

import ast
import copy

_SWAPS = {
    ast.And: ast.Or, ast.Or: ast.And, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In,
    ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.Gt: ast.GtE, ast.LtE: ast.Lt, ast.Add: ast.Sub,
}  # fmt: skip
_NAMES = {"any": "all", "all": "any"}
_LABELS = {"CANDIDATE": "SELF_AUDITED", "PROMOTED": "INDEPENDENTLY_AUDITED"}  # any other becomes PROMOTED


def _with(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _without_each(items):
    return (items[:index] + items[index + 1 :] for index in range(len(items)))


def _alternatives(node):  # noqa: C901
    match node:
        case ast.BoolOp():
            yield _with(node, op=_SWAPS[type(node.op)]())
            yield from (_with(node, values=rest) if rest[1:] else rest[0] for rest in _without_each(node.values))
        case ast.Compare():
            for index, op in enumerate(node.ops):
                yield _with(node, ops=[*node.ops[:index], _SWAPS[type(op)](), *node.ops[index + 1 :]])
        case ast.UnaryOp(op=ast.Not()):
            yield node.operand
        case ast.BinOp():
            yield from (node.left, node.right)
        case ast.If() | ast.IfExp():
            yield from (_with(node, test=ast.Constant(value)) for value in (True, False))
        case ast.comprehension(ifs=[_, *_]):
            yield _with(node, ifs=[])
        case ast.Set() | ast.List() | ast.Tuple() if len(node.elts) > 1:
            yield from (_with(node, elts=rest) for rest in _without_each(node.elts))
        case ast.Name(id="any" | "all"):
            yield _with(node, id=_NAMES[node.id])
        case ast.Attribute(value=ast.Name(id="Label")):
            yield _with(node, attr=_LABELS.get(node.attr, "PROMOTED"))
        case ast.Constant(value=bool() | int()):
            yield ast.Constant(not node.value if isinstance(node.value, bool) else node.value + 1)
        case ast.Expr(value=ast.Call()) | ast.AugAssign():
            yield ast.Pass()


def _places(node, inside=False):
    """Parent, field and index of each node in a function's body, but for annotations and messages."""
    for name, value in ast.iter_fields(node):
        if name in ("annotation", "returns", "exc"):
            continue
        for index, child in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(child, ast.AST):
                if inside:
                    yield node, name, index
                yield from _places(child, inside or isinstance(child, ast.FunctionDef))


def of(tree):
    for parent, name, index in list(_places(tree)):
        holder, key = (vars(parent), name) if index is None else (getattr(parent, name), index)
        original = holder[key]
        for alternative in _alternatives(original):
            holder[key] = alternative
            mutant = copy.deepcopy(tree)
            holder[key] = original
            yield f"{ast.unparse(original)[:90]!r} -> {ast.unparse(alternative)[:90]!r}", mutant
