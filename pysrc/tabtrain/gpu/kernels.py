"""The WGSL of a kernel: the loop of its anchor, if it has one, and then its stores."""

from collections.abc import Mapping
from typing import NamedTuple

from tabtrain.gpu.device import LAUNCH_WORDS, MOST_WORKGROUPS
from tabtrain.gpu.expressions import Address, Arguments, Block, literal
from tabtrain.gpu.formulas import IDENTITIES, TYPES, formula, with_library
from tabtrain.gpu.fusion import Kernel
from tabtrain.gpu.index_algebra import Index, combine, variable
from tabtrain.gpu.nodes import Node, Shape
from tabtrain.gpu.tiling import DEPTH, THREADS, power_of_two, product_tile, reduction_lanes
from tabtrain.gpu.views import dense_strides

_TWISTER_WORDS = 624  # of its state, which a last word follows: the place of the next output


class Launch(NamedTuple):
    source: str
    workgroups: int
    arguments: list[int]
    work: int  # roughly, in multiplications


class _Writer:
    def __init__(self, kernel: Kernel, addresses: Mapping[Node, Address]) -> None:
        self.kernel, self.addresses, self.argument = kernel, addresses, Arguments()
        self.parts: list[str] = []

    def _begin(self, shape: Shape) -> tuple[Block, str, Index]:
        names = [f"c{axis}" for axis in range(len(shape))]
        index = combine(list(map(variable, names, shape)), dense_strides(shape))
        block = Block(self.kernel, self.addresses, self.argument)
        return block, ", ".join(f"{name}: u32" for name in names), index

    def reader(self, name: str, node: Node) -> None:
        """A function from a node's coordinates to its value there."""
        block, parameters, index = self._begin(node.shape)
        value = block.value(node, index)
        self.parts.append(
            f"fn {name}({parameters}) -> {TYPES[node.kind]} {{\n  {block}\n  return {value};\n}}"
        )

    def finisher(self, shape: Shape) -> None:
        """`finish` takes coordinates and the anchor's value there, and makes every store."""
        block, parameters, index = self._begin(shape)
        if anchor := self.kernel.anchor:
            block.known[anchor, index] = "result"
            parameters += f", result: {TYPES[anchor.kind]}"
        # All is read first, since a store may replace an input.
        found = [
            (
                target,
                block.position(to, index, target.size) if to else index,
                block.value(of, index),
            )
            for of, target, to in self.kernel.stores
        ]
        for store in found:
            block.store(*store)
        self.parts.append(f"fn finish({parameters}) {{\n  {block}\n}}")

    def launch(self, threads: int, workgroups: int, work: int, body: str) -> Launch:
        used = {self.addresses[e][0] for e in self.kernel.reads if e not in self.kernel.computed}
        used |= {self.addresses[store.target][0] for store in self.kernel.stores}
        lines = [
            f"@group(0) @binding(0) var<uniform> launch: array<vec4u, {LAUNCH_WORDS // 4}>;",
            *(
                f"@group(0) @binding({at + 1}) var<storage, read_write> b{at}: array<u32>;"
                for at in sorted(used)
            ),
            *self.parts,
            f"""@compute @workgroup_size({threads})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {{
  let group = id.y * {MOST_WORKGROUPS}u + id.x;
  if (group >= {workgroups}u) {{ return; }}{body}
}}""",
        ]
        work += self.kernel.size * self.kernel.cost
        return Launch(with_library("\n".join(lines)), workgroups, self.argument.words, work)


def _for_each_element(writer: _Writer, work: int, statements: str) -> Launch:
    size = writer.kernel.size
    threads = power_of_two(size, 1, THREADS)
    writer.finisher((size,))
    body = f"\n  let at = group * {threads}u + thread;\n  if (at < {size}u) {{ {statements} }}"
    return writer.launch(threads, -(-size // threads), work, body)


def _chain_sum(writer: _Writer, node: Node) -> Launch:
    for name, source in zip(("term", "first", "following"), node.sources, strict=True):
        writer.reader(name, source)
    count, inner = node.sources[0].shape
    statements = f"""
    var total = {TYPES[node.kind]}(0);
    var row = u32(first(at / {inner}u));
    while (row < {count}u) {{
      total += term(row, at % {inner}u);
      row = max(u32(following(row)), row + 1u);
    }}
    finish(at, total);"""
    return _for_each_element(writer, count * inner, statements)


def _reduce(writer: _Writer, node: Node) -> Launch:
    """Each lane combines a share of an output's terms, and a tree then combines the lanes."""
    (source,), (name, split), (_, splits, inner) = node.sources, node.argument, node.shape
    lanes = reduction_lanes(node.size, split, inner)
    outputs = power_of_two(node.size, 1, THREADS // lanes)
    threads, combined = lanes * outputs, formula(name, node.kind).format
    lane, own, gap = f"thread / {outputs}u", f"thread % {outputs}u", outputs
    if inner == 1:
        lane, own, gap = f"thread % {lanes}u", f"thread / {lanes}u", 1
    writer.reader("term", source)
    writer.finisher((node.size,))
    body = f"""
  let lane = {lane};
  let at = group * {outputs}u + {own};
  let start = at / {inner}u % {splits}u * {split}u;
  let end = select(0u, min(start + {split}u, {source.shape[1]}u), at < {node.size}u);
  var total = {literal(IDENTITIES[name][node.kind], node.kind, writer.argument)};
  for (var k = start + lane; k < end; k += {lanes}u) {{
    total = {combined("total", f"term(at / {splits * inner}u, k, at % {inner}u)")};
  }}"""
    if lanes > 1:
        writer.parts.append(f"var<workgroup> totals: array<{TYPES[node.kind]}, {threads}>;")
        body += f"""
  for (var reach = {lanes // 2}u; reach > 0u; reach /= 2u) {{
    if (lane >= reach && lane < 2u * reach) {{ totals[thread] = total; }}
    workgroupBarrier();
    if (lane < reach) {{ total = {combined("total", f"totals[thread + reach * {gap}u]")}; }}
  }}"""
    body += f"\n  if (lane == 0u && at < {node.size}u) {{ finish(at, total); }}"
    return writer.launch(threads, -(-node.size // outputs), source.size * writer.kernel.cost, body)


def _slice_of(name: str, fours: int, threads: int, runs_along_k: bool) -> str:
    """The workgroup copies a slice of an operand, in the order in which that lies in memory."""
    k, four = (f"at % {DEPTH}u", f"at / {DEPTH}u")
    if not runs_along_k:
        k, four = f"at / {fours}u", f"at % {fours}u"
    pairs = [f"side + {n}u, k" if name == "left" else f"k, side + {n}u" for n in range(4)]
    return f"""
    for (var turn = 0u; turn < {-(-fours * DEPTH // threads)}u; turn++) {{
      let at = turn * {threads}u + thread;
      let k = depth + {k};
      let side = {name}_start + 4u * ({four});
      let values = vec4f({", ".join(f"{name}(stack, {pair})" for pair in pairs)});
      if (at < {fours * DEPTH}u) {{
        {name}_slice[({k}) * {fours + 1}u + {four}] = select(vec4f(), values, k < end);
      }}
    }}"""


def _matmul(writer: _Writer, node: Node) -> Launch:
    """A tiled product. Its operands are any views, so a convolution needs no copy of its patches.

    What is read past an operand's edge either becomes zero or only reaches unused results.
    """
    (left, right), split, (splits, stack, m, n) = node.sources, node.argument, node.shape
    rows, columns = product_tile(m, n)
    down, across, k = -(-m // rows), -(-n // columns), left.shape[2]
    threads, slices = rows * columns // 16, ""
    for name, source, side in (("left", left, rows), ("right", right, columns)):
        writer.reader(name, source)
        # One spare column keeps neighbouring threads in different banks.
        writer.parts.append(
            f"var<workgroup> {name}_slice: array<vec4f, {(side // 4 + 1) * DEPTH}>;"
        )
        runs_along_last = source.op != "view" or source.argument[0][-1] == 1
        slices += _slice_of(name, side // 4, threads, runs_along_last == (name == "left"))
    writer.finisher(node.shape)
    body = f"""
  let right_start = group % {across}u * {columns}u;
  let left_start = group / {across}u % {down}u * {rows}u;
  let stack = group / {across * down}u % {stack}u;
  let part = group / {across * down * stack}u;
  let end = min((part + 1u) * {split}u, {k}u);
  let x = thread % {columns // 4}u;
  let y = thread / {columns // 4}u;
  var sums = mat4x4f();
  for (var depth = part * {split}u; depth < end; depth += {DEPTH}u) {{{slices}
    workgroupBarrier();
    for (var k = 0u; k < {DEPTH}u; k++) {{
      let a = left_slice[k * {rows // 4 + 1}u + y];
      let b = right_slice[k * {columns // 4 + 1}u + x];
      sums += mat4x4f(a.x * b, a.y * b, a.z * b, a.w * b);
    }}
    workgroupBarrier();
  }}
  let results = sums;
  for (var at = 0u; at < 16u; at++) {{
    let row = left_start + 4u * y + at / 4u;
    let column = right_start + 4u * x + at % 4u;
    let result = results[at / 4u][at % 4u];
    if (row < {m}u && column < {n}u) {{ finish(part, stack, row, column, result); }}
  }}"""
    return writer.launch(threads, splits * stack * down * across, stack * m * k * n, body)


def _twister(writer: _Writer, node: Node) -> Launch:
    """MT19937, of Matsumoto and Nishimura (1998), as in Python, so that dropout draws the same.

    A word depends on none of the 226 before it. Any 624 in a row serve as the state.
    """
    count, words = node.size - _TWISTER_WORDS - 1, _TWISTER_WORDS
    writer.reader("state", node.sources[0])
    writer.finisher((node.size,))
    writer.parts.append(f"""var<workgroup> ring: array<u32, 1024>;
fn keep(at: u32, next: u32, word: u32) {{
  ring[at % 1024u] = word;
  var y = word ^ (word >> 11u);
  y ^= (y << 7u) & 0x9d2c5680u;
  y ^= (y << 15u) & 0xefc60000u;
  if (at - next < {count}u) {{ finish(at - next, y ^ (y >> 18u)); }}
  if (at - {count}u < {words}u) {{ finish(at, word); }}
}}""")
    body = f"""
  let next = state({words}u);
  if (thread == 0u) {{ finish({count + words}u, next); }}
  for (var at = thread; at < {words}u; at += 227u) {{ keep(at, next, state(at)); }}
  for (var start = 0u; start < {count}u; start += 227u) {{
    workgroupBarrier();
    let at = start + thread;
    let y = (ring[at % 1024u] & 0x80000000u) | (ring[(at + 1u) % 1024u] & 0x7fffffffu);
    keep(at + {words}u, next, ring[(at + 397u) % 1024u] ^ (y >> 1u) ^ ((y & 1u) * 0x9908b0dfu));
  }}"""
    return writer.launch(227, 1, count * THREADS, body)


_TEMPLATES = {"chain_sum": _chain_sum, "reduce": _reduce, "matmul": _matmul, "twister": _twister}


def write_kernel(kernel: Kernel, addresses: Mapping[Node, Address]) -> Launch:
    writer = _Writer(kernel, addresses)
    if kernel.anchor:
        return _TEMPLATES[kernel.anchor.op](writer, kernel.anchor)
    return _for_each_element(writer, 0, "finish(at);")
