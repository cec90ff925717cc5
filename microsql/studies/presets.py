"""Finding a study by its name, or in a TOML file."""

import pkgutil
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from microsql.errors import SettingError, make_unknown_name_error
from microsql.methods.naming import Methods, index_methods_by_name
from microsql.seeds import validate_seed
from microsql.settings import replace_settings
from microsql.studies.base import Study

PRESETS = {
    "roc": "microsql.studies.roc:RocStudy",
    "roc-paper": "microsql.studies.roc:PaperRocStudy",
    "ensemble": "microsql.studies.ensemble:EnsembleStudy",
    "evaluate": "microsql.studies.evaluate:EvaluateStudy",
    "validate": "microsql.studies.validate:ValidateStudy",
}


@dataclass(frozen=True)
class Request:
    """The keys of a study file that are not settings of the study."""

    study: str = ""
    datasets: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)


def prepare_study(
    study: str,
    datasets: Sequence[str],
    methods: Methods,
    settings: Mapping[str, object],
    seed: int | None,
) -> tuple[Study, Sequence[str]]:
    """The study and the data sets asked for. Arguments take precedence over a study file."""
    request = _read(Path(study)) if study.lower().endswith(".toml") else Request(study)
    if request.study not in PRESETS:
        raise make_unknown_name_error("study", request.study, PRESETS)
    seed = validate_seed(request.seed if seed is None else seed)
    preset = pkgutil.resolve_name(PRESETS[request.study])
    prepared = preset(
        index_methods_by_name(methods) or request.methods, {**request.settings, **settings}, seed
    )
    prepared.check_step_changes()
    return prepared, datasets or request.datasets


def _read(path: Path) -> Request:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingError(f"Cannot read the study file {path}: {error}") from None
    if "study" not in content:
        raise SettingError(f'{path} must name the preset that it changes, as in: study = "roc"')
    own = {
        key: content.pop(key) for key in ("study", "datasets", "methods", "seed") & content.keys()
    }
    settings: dict[str, Any] = {}
    for key, value in content.items():
        is_step = isinstance(value, dict)
        settings |= {f"{key}.{name}": value[name] for name in value} if is_step else {key: value}
    return replace_settings(Request(settings=settings), own, str(path))
