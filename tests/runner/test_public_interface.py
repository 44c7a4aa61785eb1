"""A minor release of DBOS may change whatever is private."""

import ast

import dbos

from tests.support import ROOT


def test_nothing_private_of_dbos_is_used():
    users, private = set(), []
    for file in (ROOT / "src").rglob("*.py"):
        if "dbos" not in (source := file.read_text()):
            continue
        nodes = list(ast.walk(ast.parse(source)))
        names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        names += [f"{n.module}.{alias.name}" for n in nodes if isinstance(n, ast.ImportFrom) for alias in n.names]
        if not (imported := [name for name in names if name.partition(".")[0] == "dbos"]):
            continue
        users.add(file.name)
        private += [name for name in imported if name.removeprefix("dbos.") not in dbos.__all__]
        for node in (each for each in nodes if isinstance(each, ast.Attribute) and each.attr.startswith("_")):
            if ast.unparse(node.value) != "self" and not node.attr.startswith("__"):
                private.append(ast.unparse(node))
    assert (users, private) == ({"queues.py", "scheduler.py"}, [])
