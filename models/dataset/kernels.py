"""The kernels of an optimised XLA:CPU module, each as a module of its own with neutral names."""

import re
from collections.abc import Iterator

_COMPUTATION = re.compile(r"^(?:ENTRY )?([\w.\-]+) [^\n]*\{\n(.*?)^\}", re.DOTALL | re.MULTILINE)
_INSTRUCTION = re.compile(r"\s*(?:ROOT )?(\S+) = (\(.*?\)|\S+) ([\w\-]+)\((.*?)\)(.*)")
_DEFINED = re.compile(r"^\s*(?:ROOT )?([\w.\-]+) (?:=|\{)", re.MULTILINE)
_NAME = re.compile(r"(?<![\w.\-])[A-Za-z_][\w.\-]*(?![\w.\-(\[=])")
_RUNS_OTHERS = ("while", "call", "conditional")


def _callees(text: str, computations: dict[str, str]) -> Iterator[str]:
    for name in re.findall(r"(?:calls|to_apply|select|scatter)=([\w.\-]+)", text):
        yield from _callees(computations[name], computations)
        yield f"{name} {{\n{computations[name]}}}\n"


def _alone(instruction: re.Match[str], shapes: dict[str, str], computations: dict[str, str]) -> str:
    _, shape, opcode, operands, rest = instruction.groups()
    attributes = re.sub(r", (backend_config|control-predecessors)=.*", "", rest)
    parameters = [
        f"p{place} = {shapes[name]} parameter({place})\n"
        for place, name in enumerate(operands.replace(",", " ").split())
    ]
    call = f"ROOT k = {shape} {opcode}({', '.join(f'p{place}' for place in range(len(parameters)))}){attributes}"
    text = f"{''.join(dict.fromkeys(_callees(attributes, computations)))}ENTRY e {{\n{''.join(parameters)}{call}\n}}"
    names = {name: f"v{place}" for place, name in enumerate(dict.fromkeys(_DEFINED.findall(text)))}
    return "HloModule k\n" + re.sub(r"\n +", "\n", _NAME.sub(lambda name: names.get(name[0], name[0]), text))


def kernels_of(module: str, names: set[str]) -> dict[str, str]:
    """By instruction, for those of `names` that do work of their own. Equal kernels get equal text."""
    plain = re.sub(r", (metadata|frontend_attributes)=\{[^}]*\}|/\*.*?\*/", "", module).replace("%", "")
    computations = dict(_COMPUTATION.findall(plain))
    kernels = {}
    for body in computations.values():
        instructions = [found for found in map(_INSTRUCTION.match, body.split("\n")) if found]
        shapes = {found[1]: found[2] for found in instructions}
        for found in instructions:
            if found[1] in names and found[3] not in _RUNS_OTHERS:
                kernels[found[1]] = _alone(found, shapes, computations)
    return kernels
