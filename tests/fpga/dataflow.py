"""Finds in a kernel's LLVM IR what would keep a pipeline from starting an iteration each cycle."""

import re
import subprocess
import sys
from dataclasses import dataclass

from images import clang

# Without -fno-builtin, a shift register would become a memmove and hide its recurrences.
OPTIONS = "-O2 -fno-builtin -ffp-contract=off -fno-vectorize -fno-slp-vectorize -S -emit-llvm -o -"
ONE_CYCLE = {
    *("phi", "select", "freeze", "add", "sub", "icmp", "and", "or", "xor"),
    *("zext", "sext", "trunc", "shl", "lshr", "ashr", "bitcast"),
    *("llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"),
}
FLOAT_ARITHMETIC = {"fadd", "fsub", "fmul", "llvm.fmuladd"}
DIVIDERS = {"sdiv", "udiv", "srem", "urem", "fdiv", "frem"}
BUFFER = re.compile(r"alloca \[\d+ x %struct\.\w+_word_t\]")

sys.setrecursionlimit(100_000)


@dataclass
class Instruction:
    opcode: str
    operands: list
    text: str


def parse(body):
    """Instructions by the name of their result; one with none gets its line number."""
    instructions = {}
    for number, line in enumerate(body.splitlines()):
        found = re.match(r"  (?:(%\d+) = )?(?:tail )?(\w+) (.*)", line)
        if found:
            name, opcode, rest = found.groups()
            callee = re.search(r"@(llvm\.\w+|\w+)", rest) if opcode == "call" else None
            operands = re.findall(r"%\d+", re.sub(r", %\d+ \]", "]", rest))
            instructions[name or number] = Instruction(
                callee[1] if callee else opcode, operands, line
            )
    for instruction in instructions.values():
        instruction.operands = [name for name in instruction.operands if name in instructions]
    return instructions


def components(instructions):
    """Tarjan's strongly connected components, each after those that it uses."""
    order, low, stack, found = {}, {}, [], []

    def visit(name):
        order[name] = low[name] = len(order)
        start = len(stack)
        stack.append(name)
        for operand in instructions[name].operands:
            if operand not in order:
                visit(operand)
            low[name] = min(low[name], low[operand])
        if low[name] == order[name]:
            found.append(stack[start:])
            low.update(dict.fromkeys(stack[start:], len(instructions)))
            del stack[start:]

    for name in instructions:
        if name not in order:
            visit(name)
    return found


def buffer_of(instructions, access):
    """The alloca that a load or a store addresses, if any."""
    pointer = access.operands[-1] if access.operands else None
    while pointer and instructions[pointer].opcode in ("getelementptr", "bitcast"):
        pointer = next(iter(instructions[pointer].operands), None)
    return pointer if pointer and instructions[pointer].opcode == "alloca" else None


def arithmetic_through(buffer, instructions, ordered):
    """The most float operations between reading a buffer and writing it."""
    depth, most = {}, 0
    for component in ordered:
        members = [instructions[name] for name in component]
        before = [depth[name] for at in members for name in at.operands if name in depth]
        access = members[0].opcode if buffer_of(instructions, members[0]) == buffer else None
        if access == "load":
            depth[component[0]] = 0
        elif before:
            reached = max(before) + sum(at.opcode in FLOAT_ARITHMETIC for at in members)
            depth.update(dict.fromkeys(component, reached))
            most = max(most, reached if access == "store" else 0)
    return most


def kernel_faults(body, adders_allowed):
    instructions = parse(body)
    ordered = components(instructions)
    cyclic = [name for component in ordered if len(component) > 1 for name in component]
    assert cyclic, "a loop has recurrences, so the IR was misread"
    faults = {f"{instructions[name].opcode} in a recurrence" for name in cyclic}
    faults -= {f"{opcode} in a recurrence" for opcode in ONE_CYCLE}
    # vload_half and vstore_half take a scalar by address, and are opaque calls here.
    halves = {buffer_of(instructions, at) for at in instructions.values() if "_half" in at.opcode}
    for name, at in instructions.items():
        if at.opcode in DIVIDERS:
            faults.add("a divider")
        elif BUFFER.search(at.text):
            if arithmetic_through(name, instructions, ordered) > adders_allowed:
                faults.add("arithmetic from a buffer back to it")
        elif at.opcode == "alloca" and not (name in halves and "alloca i" in at.text):
            faults.add("registers in memory")
    return faults


def pipeline_faults(source, kernels):
    """The faults of all of a generated source's kernels, which are as its report lists them."""
    compiled = clang(source, *OPTIONS.split())
    assert compiled.returncode == 0, compiled.stderr
    bodies = dict(re.findall(r"^define [^@]*@(\w+)(.*?)^}", compiled.stdout, re.M | re.S))
    assert set(bodies) == {kernel["name"] for kernel in kernels}
    command = ["opt", "-passes=print<loops>", "-disable-output"]
    loops = subprocess.run(command, input=compiled.stdout, capture_output=True, text=True).stderr
    faults = set() if loops.count("Loop at depth") == len(kernels) else {"more than one loop"}
    for kernel in kernels:
        is_bins = kernel["description"].startswith("bins")
        faults |= kernel_faults(bodies[kernel["name"]], adders_allowed=int(is_bins))
    return faults
