import numpy as np
import pytest
import pywt
from scipy.linalg import eigh, subspace_angles
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.manifold._locally_linear import barycenter_kneighbors_graph

from microsql.methods.transforms.lle import Lle
from microsql.methods.transforms.projections import Npe, Olda, Onpp
from microsql.methods.transforms.wavelet import FAMILIES, Wavelet
from tests.methods.ensemble_support import make_training_set


def compute_cost(x, sets):
    residual = np.eye(len(x))
    for rows in (sets == k for k in set(sets)):
        residual[np.ix_(rows, rows)] -= barycenter_kneighbors_graph(x[rows], 5).toarray()
    return residual.T @ residual


def test_lle_embeds_new_samples_as_scikit_learn_does():
    training, new = make_training_set(n_features=12), make_training_set(n_features=12, seed=1).x
    peer = LocallyLinearEmbedding(n_neighbors=10, n_components=4, eigen_solver="dense")
    expected = peer.fit(training.x).transform(new)
    found = Lle(4).apply(Lle(4).fit(training), new)
    np.testing.assert_allclose(found * np.sign(found[0] * expected[0]), expected, atol=1e-7)


@pytest.mark.parametrize("sizes", [(14, 11), (8, 9, 7)])
def test_olda_is_an_orthonormal_basis_of_the_discriminant_directions(sizes):
    training = make_training_set(sizes, 40)
    centred = training.x - training.x.mean(axis=0)
    means = np.array([centred[training.y == k].mean(axis=0) for k in range(len(sizes))])
    expected = np.linalg.pinv(centred.T @ centred, 1e-10) @ (means[1:] - means[0]).T
    model = Olda(20).fit(training)
    projection = model["projection"]
    assert model.reduced == {"dimensions": (20, len(sizes) - 1)}
    np.testing.assert_allclose(projection.T @ projection, np.eye(len(sizes) - 1), atol=1e-12)
    assert subspace_angles(projection, expected).max() < 1e-8


def test_onpp_is_orthonormal_with_the_least_reconstruction_error():
    training = make_training_set(n_features=12)
    errors = training.x.T @ compute_cost(training.x, 0 * training.y) @ training.x
    projection = Onpp(4).fit(training)["projection"]
    np.testing.assert_allclose(projection.T @ projection, np.eye(4), atol=1e-12)
    assert np.trace(projection.T @ errors @ projection) == pytest.approx(eigh(errors)[0][:4].sum())


@pytest.mark.parametrize("supervised", [True, False])
def test_npe_solves_the_generalised_eigenproblem_and_drops_what_is_not_positive(supervised):
    training = make_training_set(n_features=20)
    x = training.x - training.x.mean(axis=0)
    kept = np.eye(len(x)) - compute_cost(x, training.y * supervised)
    values, vectors = eigh(x.T @ kept @ x, x.T @ x)
    expected = vectors[:, values > 1e-10][:, ::-1]
    projection = Npe(supervised=supervised).fit(training)["projection"]
    assert 1 < projection.shape[1] < 20
    cosines = np.sum(projection * expected, axis=0) / np.linalg.norm(expected, axis=0)
    np.testing.assert_allclose(np.abs(cosines), 1)


@pytest.mark.filterwarnings("ignore:Level value of")
@pytest.mark.parametrize("family", FAMILIES)
def test_sub_bands_are_those_of_wavedec(family):
    x = make_training_set(n_features=101).x
    for level in range(1, 7):
        expected = pywt.wavedec(x, family, mode="symmetric", level=level)
        for part, band in zip(("approximation", "detail"), expected, strict=False):
            np.testing.assert_array_equal(Wavelet(family, level, part).apply({}, x), band)
