"""Small mistakes in a Python function. It shares nothing with the engine's seeded faults."""

import ast
from collections.abc import Iterator
from copy import copy

_OPERATORS = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add, ast.FloorDiv),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Eq: (ast.NotEq, ast.LtE, ast.GtE),
    ast.NotEq: (ast.Eq, ast.Lt, ast.Gt),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_DROPPABLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.If, ast.Break, ast.Continue)


def function_in(module: ast.Module, name: str) -> ast.FunctionDef:
    return [n for n in module.body if isinstance(n, ast.FunctionDef) and n.name == name][-1]


def mutants(source: str, name: str) -> list[str]:
    """Every program that differs from `source` in one place of the function `name`."""
    module = ast.parse(source)
    function = function_in(module, name)
    variables = {argument.arg for argument in function.args.args}
    variables |= {
        node.id
        for node in ast.walk(function)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    found = []
    for parent in list(ast.walk(function)):
        for field, value in ast.iter_fields(parent):
            if field in ("annotation", "returns"):
                continue
            children = value if isinstance(value, list) else [value]
            for place, child in enumerate(children):
                for other in _instead(child, field, sorted(variables)):
                    changed = [*children[:place], other, *children[place + 1 :]]
                    setattr(parent, field, changed if isinstance(value, list) else other)
                    found.append(ast.unparse(module) + "\n")
            setattr(parent, field, value)
    return [text for text in dict.fromkeys(found) if text != source]


def _instead(node: object, field: str, variables: list[str]) -> Iterator[ast.AST]:
    yield from (operator() for operator in _OPERATORS.get(type(node), ()))
    if isinstance(node, _DROPPABLE):
        yield ast.Pass()
    if field in ("test", "ifs") and isinstance(node, ast.expr):
        yield ast.UnaryOp(ast.Not(), node)
    match node:
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(value=str(value)):
            yield ast.Constant(value[:-1] if value else " ")
        case ast.Name(id=id, ctx=ast.Load()) if id in variables:
            yield from (ast.Name(other, ast.Load()) for other in variables if other != id)
        case ast.Name(id=id, ctx=ast.Load()) if id in _OPPOSITES:
            yield ast.Name(_OPPOSITES[id], ast.Load())
        case ast.UnaryOp(operand=inner) | ast.Call(args=[inner]):
            yield inner
        case ast.BinOp(left=left, right=right) | ast.BoolOp(values=[left, right]):
            yield from (left, right)
        case ast.Call(args=[first, second]):
            swapped = copy(node)
            swapped.args = [second, first]
            yield swapped
