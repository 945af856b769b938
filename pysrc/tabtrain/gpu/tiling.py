"""How products and reductions are shared out among workgroups and their threads."""

THREADS = 256  # the most that a workgroup may have by default
DEPTH = 16  # of the slices of a product's operands that a workgroup shares
_BUSY_WORKGROUPS = 256  # enough to occupy a large GPU
_LEAST_PRODUCT_SPLIT = 256
_LEAST_REDUCTION_SPLIT = 1024
_BUSY_THREADS = 1 << 15
_TERMS_OF_A_LANE = 8  # at least, before another thread repays a barrier


def power_of_two(count: int, least: int, most: int) -> int:
    """The first that reaches the count, within bounds."""
    return max(least, min(most, 1 << (count - 1).bit_length()))


def product_tile(m: int, n: int) -> tuple[int, int]:
    """The rows and columns of a workgroup's tile, of which each thread has 4 by 4."""
    return power_of_two(m, 16, 128 if n <= 16 else 64), power_of_two(n, 8, 128 if m <= 16 else 64)


def product_split(stack: int, m: int, k: int, n: int) -> int:
    """How much of k a workgroup sums (split-K). A weight's gradient has few tiles and a long k."""
    rows, columns = product_tile(m, n)
    tiles = stack * -(-m // rows) * -(-n // columns)
    splits = max(min(_BUSY_WORKGROUPS // tiles, k // _LEAST_PRODUCT_SPLIT), 1)
    return -(-k // (splits * DEPTH)) * DEPTH


def reduction_split(outputs: int, length: int) -> int:
    """How much of its length one pass reduces to a value."""
    splits = max(min(_BUSY_THREADS // max(outputs, 1), length // _LEAST_REDUCTION_SPLIT), 1)
    return max(-(-length // splits), 1)


def reduction_lanes(outputs: int, length: int, inner: int) -> int:
    """How many threads share an output. Neighbouring threads should read neighbouring values."""
    lanes = power_of_two(length // _TERMS_OF_A_LANE, 1, THREADS // power_of_two(inner, 1, 32))
    return 1 if inner > 1 and outputs >= _BUSY_THREADS else lanes
