import pytest

from microsql.errors import SettingError
from microsql.methods.core import registry
from microsql.methods.core.notation import parse_steps
from microsql.methods.resolve import resolve


def test_parameters_go_by_position_or_name():
    method = resolve(" Standardize + welch(5) + ann(grid=full, rates=[0.1, 0.2])")
    assert str(method) == "standardize+welch(genes=5)+ann(grid='full', rates=[0.1, 0.2])"
    assert resolve(str(method)) == method


def test_a_given_parameter_beats_a_default():
    defaults = {"knn": {"k": "9"}}
    assert [resolve(text, defaults).predictor.k for text in ("knn", "knn(2)")] == [9, 2]


@pytest.mark.parametrize("name", ["fus", "wf"])
def test_a_default_reaches_the_members_of_a_fusion(name):
    fusion = resolve(name, {"tuned_svm": {"kernels": "linear"}}).predictor
    assert fusion.pipelines[0].predictor.kernels == "linear"


@pytest.mark.parametrize("name", [*registry.get_steps(), *registry.get_named_pipelines()])
def test_every_name_reads_back_from_its_notation(name):
    steps = parse_steps(name)
    assert parse_steps("+".join(map(str, steps))) == steps


@pytest.mark.parametrize(
    ("notation", "message"),
    [
        ("kmn", "Did you mean 'knn'"),
        ("knn(q=1)", "Unknown setting of knn 'q'"),
        ("knn(0)", "k of knn cannot be 0"),
        ("knn(1, 2)", "Too many values"),
        ("ann(grid=fine)", "Choose from coarse, full"),
        ("svmls(c=[])", "c of svmls cannot be"),
        ("welch", "one classifier"),
        ("knn+knn", "one classifier"),
        ("knn(", "Cannot read"),
        ("os.system('x')", "Cannot read"),
        ("knn+" * 1000, "at most"),
    ],
)
def test_a_mistake_is_named(notation, message):
    with pytest.raises(SettingError, match=message):
        resolve(notation)
