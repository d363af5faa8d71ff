import numpy as np
import pytest

import whichnext as wn
from whichnext.models.gp.cone import fit_cone
from whichnext.models.gp.squeezed import ConeProcess, SqueezedProcess


def test_the_tip_of_a_turned_cone_is_recovered():
    rng = np.random.default_rng(0)
    tip, shape = np.array([0.3, -0.2, 0.1]), rng.normal(size=(3, 3))
    X = rng.uniform(-1, 1, (40, 3))
    heights = np.sqrt((((X - tip) @ shape) ** 2).sum(axis=1) + 0.01)
    order = np.argsort(heights)
    matrix = fit_cone(np.insert(X[order], 0, 1, axis=1), heights[order])
    found = np.linalg.lstsq(matrix[:, 1:], -matrix[:, 0])[0]
    assert np.abs(found - tip).max() < 0.1 * np.abs(X[order[0]] - tip).max()


def test_rows_that_differ_in_no_number_give_a_flat_cone():
    phi = np.tile([1, 0.2, -0.4], (3, 1))
    matrix = fit_cone(phi, np.ones(3))
    assert np.linalg.norm(matrix @ phi[0]) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("process", [SqueezedProcess, ConeProcess])
def test_evidence_is_for_the_plain_results_whatever_the_unit_of_the_view(process):
    learner = wn.Learner(wn.Space({name: wn.Real(-1, 1) for name in "ab"}), "maximize")
    batch = learner.ask(12)
    learner.tell(batch.ids, [-1 - row["a"] ** 2 - abs(row["b"]) for row in batch.rows])
    plain = learner.fitted().model
    small, large = (process.of(plain, k * plain.y_, np.full(12, k)) for k in (1.0, 1000.0))
    assert small.log_evidence_ == pytest.approx(large.log_evidence_)
