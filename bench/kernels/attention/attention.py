"""Attention over H heads of N tokens, each of 64 values. N is a multiple of 128."""

import triton
import triton.language as tl

WIDTH = tl.constexpr(64)
SCALE = tl.constexpr(0.125)


@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    H: tl.tensor,
    N: tl.tensor,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
    BASE_TWO: tl.constexpr,
) -> None:
    head = tl.program_id(1) * N * WIDTH + tl.arange(0, WIDTH)[None, :]
    own = head + (tl.program_id(0) * QUERIES + tl.arange(0, QUERIES))[:, None] * WIDTH
    queries = tl.load(q + own)
    peak = tl.full((QUERIES, 1), -1e30, tl.float32)
    total = tl.zeros((QUERIES, 1), tl.float32)
    mixed = tl.zeros((QUERIES, WIDTH), tl.float32)
    for start in range(0, N, KEYS):
        others = head + (start + tl.arange(0, KEYS))[:, None] * WIDTH
        scores = tl.dot(queries, tl.trans(tl.load(k + others)))
        scores *= SCALE * 1.44269504 if BASE_TWO else SCALE
        higher = tl.maximum(peak, tl.max(scores, axis=1, keep_dims=True))
        weights = tl.exp2(scores - higher) if BASE_TWO else tl.exp(scores - higher)
        decay = tl.exp2(peak - higher) if BASE_TWO else tl.exp(peak - higher)
        total = total * decay + tl.sum(weights, axis=1, keep_dims=True)
        mixed = tl.dot(weights.to(tl.float16), tl.load(v + others), mixed * decay)
        peak = higher
    tl.store(out + own, mixed / total)


@triton.jit
def plain_attention(q: tl.tensor, k: tl.tensor, v: tl.tensor, out: tl.tensor, N: tl.tensor) -> None:
    """The reference: one program for each query, in single precision. The scores are small."""
    head = tl.program_id(1) * N * WIDTH + tl.arange(0, WIDTH)
    query = tl.load(q + head + tl.program_id(0) * WIDTH).to(tl.float32)
    total = tl.zeros((32,), tl.float32)
    mixed = tl.zeros((32, WIDTH), tl.float32)
    for start in range(0, N, 32):
        others = head[None, :] + (start + tl.arange(0, 32))[:, None] * WIDTH
        weights = tl.exp(tl.sum(query[None, :] * tl.load(k + others), axis=1) * SCALE)
        total += weights
        mixed += weights[:, None] * tl.load(v + others)
    tl.store(out + head + tl.program_id(0) * WIDTH, tl.sum(mixed, axis=0) / tl.sum(total))
