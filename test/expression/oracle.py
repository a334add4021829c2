"""Prints what Python makes of each expression in a file, with winnow's one difference:
any step that passes 64 bits, or is not a finite real number, is an error."""

import ast
import math
import sys
import warnings


def bounded(value):
    if isinstance(value, tuple):
        return tuple(map(bounded, value))
    if isinstance(value, complex) or (isinstance(value, float) and not math.isfinite(value)):
        raise OverflowError
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise OverflowError
    return value


def power(base, exponent):
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1 and exponent > 64:
        raise OverflowError
    return base**exponent


def shift(value, count):
    return value << (min(count, 64) if isinstance(count, int) else count)


def call(name, *arguments):
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


class Bound(ast.NodeTransformer):
    def visit(self, node):
        node = self.generic_visit(node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Pow, ast.LShift)):
            node = call("power" if isinstance(node.op, ast.Pow) else "shift", node.left, node.right)
        if isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Call)):
            return call("bounded", node)
        return node


warnings.simplefilter("ignore")
names = {"math": math, "bounded": bounded, "power": power, "shift": shift}
names.update(a=7, b=-3, x=2.5, t=True, s="f16")
with open(sys.argv[1]) as lines:
    for line in lines:
        try:
            tree = ast.fix_missing_locations(Bound().visit(ast.parse(line.strip(), mode="eval")))
            print(eval(compile(tree, "", "eval"), names))
        except (ArithmeticError, IndexError, SyntaxError, TypeError, ValueError):
            print("error")
