"""Prints the numbers of the splices that leave a file's bytecode as it is.

The argument names a JSON list of files, each a text and its splices: a number, a range of bytes and a replacement.
"""

import ast
import bisect
import contextlib
import functools
import itertools
import json
import sys
from collections.abc import Iterator
from types import CodeType

REFUSALS = (SyntaxError, ValueError, RecursionError, MemoryError)
# All of a code object but its constants and its positions. Older versions lack the table of exceptions.
PARTS = (
    "co_argcount",
    "co_cellvars",
    "co_code",
    "co_exceptiontable",
    "co_flags",
    "co_freevars",
    "co_kwonlyargcount",
    "co_name",
    "co_names",
    "co_posonlyargcount",
    "co_varnames",
)


def essence(value: object) -> object:
    """What must be equal for two constants to act alike. `==` takes 1 for 1.0 and True, and 0.0 for -0.0."""
    if isinstance(value, CodeType):
        return [getattr(value, part, None) for part in PARTS], essence(value.co_consts)
    if isinstance(value, tuple | frozenset):
        return type(value), [essence(item) for item in value]
    return type(value), repr(value)


@functools.lru_cache(maxsize=2)
def compiled(statement: bytes) -> object:
    # A method is compiled in a class, where `super()` and private names mean what they do in its own.
    frame = b"class Frame:\n" if statement[:1].isspace() else b""
    return essence(compile(frame + statement, "", "exec", dont_inherit=True, optimize=0))


def statements(body: list[ast.stmt], lines: list[bytes]) -> Iterator[tuple[int, int]]:
    """The lines of each statement that is in no function and can be compiled by itself, from 0 and half open."""
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from statements(node.body, lines)
        elif node.end_lineno and not lines[node.lineno - 1][: node.col_offset].strip():
            yield node.lineno - 1, node.end_lineno


def unchanged(source: bytes, splices: list[tuple[int, int, int, str]]) -> Iterator[int]:
    lines = source.splitlines(keepends=True)
    offsets = [0, *itertools.accumulate(map(len, lines))]
    spans = [(offsets[first], offsets[end]) for first, end in statements(ast.parse(source).body, lines)]
    for number, start, end, replacement in splices:
        place = bisect.bisect_right(spans, (start, len(source)))
        if place and end <= spans[place - 1][1]:
            first, last = spans[place - 1]
            mutated = source[first:start] + replacement.encode() + source[end:last]
            with contextlib.suppress(*REFUSALS):
                if compiled(source[first:last]) == compiled(mutated):
                    yield number


def main() -> None:
    proved: list[int] = []
    with open(sys.argv[1], "rb") as question:
        for text, splices in json.load(question):
            with contextlib.suppress(*REFUSALS):
                proved.extend(unchanged(text.encode(), splices))
    print(json.dumps(proved))


if __name__ == "__main__":
    main()
