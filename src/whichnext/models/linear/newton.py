"""How logistic regression would change with one more label, without fitting it again."""

from collections.abc import Callable

import numpy as np

from whichnext.arrays import Array, Features, dense
from whichnext.models.linear.leverage import NARROW, Span
from whichnext.models.linear.logistic import softmax
from whichnext.models.scaling import with_constant

MOST_WEIGHTS = 3000  # the Hessian costs the cube of this
STEPS = 16


def affordable(labelled: Features, classes: int) -> bool:
    rows, columns = labelled.shape
    return bool(classes * (columns if columns <= max(rows, NARROW) else rows) <= MOST_WEIGHTS)


def lookahead(
    weights: Array, penalty: float, labelled: Features, U: Features, R: Features
) -> Callable[[slice], Array]:
    """block -> (rows of U, labels, classes, len(R)) logits, had that row been given that label.

    One Newton step: the old loss is taken as quadratic. The new row's loss is kept exact,
    because a surprising label moves its own logits far beyond where a quadratic holds.
    """
    span, classes = Span(labelled), len(weights)
    L, Tu, Tr = (with_constant(span(Z)) for Z in (labelled, U, R))  # (rows, D)
    theta = np.column_stack([span(weights[:, :-1]), weights[:, -1]])  # (C, D)
    inverse = np.linalg.inv(_hessian(L, softmax(theta @ L.T), penalty))
    # How the weights (c, d) answer a pull on row u's logit k, and how its own logits do.
    response = (Tu @ inverse.reshape(-1, L.shape[1]).T).reshape(len(Tu), classes, -1, classes)
    own = np.einsum("ucdk,ud->uck", response, Tu)
    unseen = None
    if not span.complete:  # in directions that no labelled row reaches, only the penalty resists
        unseen = (dense(U @ R.T) - Tu[:, :-1] @ Tr[:, :-1].T) / penalty
        own += (span.leverage(U, 1.0) - Tu[:, :-1] ** 2 @ (1 / (span.sizes + 1)))[:, None, None] * (
            np.eye(classes) / penalty
        )
    pulls = _pulls(Tu @ theta.T, own)
    columns = np.ascontiguousarray(Tr.T, np.float32)

    def logits(block: slice) -> Array:
        pull = pulls[block]  # (u, y, k)
        moved = pull @ response[block].reshape(len(pull), -1, classes).transpose(0, 2, 1)
        moved += theta.ravel()
        after = moved.astype(np.float32).reshape(-1, len(columns)) @ columns
        after = after.reshape(len(pull), classes, classes, -1)
        if unseen is not None:
            after += pull[..., None] * unseen[block, None, None]
        return after

    return logits


def _hessian(L: Array, p: Array, penalty: float) -> Array:
    """Σ (diag p - ppᵀ) ⊗ xxᵀ and the penalty, for (n, D) rows and (C, n) probabilities."""
    classes, width = len(p), L.shape[1]
    weighted = p[:, None, :] * L.T  # (C, D, n)
    flat = weighted.reshape(classes * width, -1)
    hessian = (-flat @ flat.T).reshape(classes, width, classes, width)
    ridge = np.diag(np.append(np.full(width - 1, penalty), 1e-9))
    for c in range(classes):
        hessian[c, :, c] += weighted[c] @ L + ridge
    hessian[:, -1, :, -1] += 1  # moving every intercept alike changes nothing, so pin it
    return hessian.reshape(classes * width, -1)


def _pulls(logits: Array, own: Array) -> Array:
    """(u, y, C) solutions of a = onehot(y) - softmax(logits + own·a), for every row and label.

    Newton's method with the Jacobian's `own` cut to its diagonal, which has a closed-form inverse.
    """
    count, classes = logits.shape
    own = own - own.mean(axis=1, keepdims=True)  # softmax ignores a common shift
    own -= own.mean(axis=2, keepdims=True)
    stiffness = np.einsum("ucc->cu", own)[:, :, None] * classes / (classes - 1)
    target, start = np.eye(classes)[:, None, :], logits.T[:, :, None]
    pull = np.zeros((classes, count, classes))  # classes first: (c, u, y)
    shift = np.zeros_like(pull)
    for _ in range(STEPS):
        p = softmax(start + shift)
        residual, damping = target - p - pull, 1 / (1 + stiffness * p)
        share = p * damping
        step = residual * damping
        step += share * ((p * stiffness * step).sum(axis=0) / share.sum(axis=0))
        moved = (own @ step.transpose(1, 0, 2)).transpose(1, 0, 2)
        reach = 2 / np.maximum(np.abs(moved).max(axis=0), 2)  # far from the answer it overshoots
        pull += reach * step
        shift += reach * moved
    return np.ascontiguousarray(pull.transpose(1, 2, 0))
