"""What `methods` lists, and in which order."""

import pytest
from click.testing import CliRunner

from microsql.cli import app
from microsql.methods.core import registry
from microsql.studies.catalogue import ENSEMBLE, GENERAL, MAIN, ROC, SECTIONS, build_catalogue

ENTRIES = {entry.name: entry for entry in build_catalogue()}


def test_every_registered_name_is_listed_once_with_a_description():
    names = [entry.name for entry in build_catalogue() if entry.description and entry.outcomes]
    assert sorted(names) == sorted([*registry.get_steps(), *registry.get_named_pipelines()])


@pytest.mark.parametrize(
    ("name", "section", "outcomes"),
    [
        ("auto", MAIN, "class, survival, continuous"),
        ("cox", MAIN, "survival"),
        ("fisher", GENERAL, "class, survival, continuous"),
        ("lda", ROC, "class"),
        ("olda_map", ENSEMBLE, "class"),
        ("wf", ENSEMBLE, "class"),
    ],
)
def test_an_entry_has_its_section_and_outcomes(name, section, outcomes):
    assert (ENTRIES[name].section, ENTRIES[name].outcomes) == (section, outcomes)


def test_the_command_lists_the_main_methods_first():
    lines = CliRunner().invoke(app, ["methods"]).output.splitlines()
    assert [line for line in lines if line[:1].strip()] == [f"{title}:" for title in SECTIONS]
    assert lines[1].split()[0] == "auto"
