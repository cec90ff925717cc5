"""A folder, an archive, a pattern or a list of files is one data set."""

import gzip
import shutil

import numpy as np
import pytest

from microsql.errors import DataError
from microsql.formats.multi_file.listing import derive_sample_ids
from tests.formats.cohort import (
    CLASSES,
    COUNTS,
    GENES,
    SAMPLES,
    SHEET,
    TPM,
    assert_cohort,
    build_rows,
    load_dataset_file,
)
from tests.formats.writers import format_lines, save_file

LENGTHS = list(range(900, 940))
TRANSCRIPTS = [f"{gene}-{n}" for gene in GENES for n in (1, 2)]


def htseq(n):
    rows = [*zip(GENES, COUNTS[n], strict=True), ("__no_feature", 9000), ("__ambiguous", n)]
    return {f"{SAMPLES[n]}.htseq.txt": format_lines(rows)}


def gzipped(n):
    return {f"{name}.gz": gzip.compress(text.encode()) for name, text in htseq(n).items()}


def star(n):
    rows = zip(GENES, COUNTS[n], COUNTS[n] // 9, COUNTS[n] - COUNTS[n] // 9, strict=True)
    return {
        f"{SAMPLES[n]}ReadsPerGene.out.tab": format_lines([("N_unmapped", 7, 7, 7), *rows]),
        f"{SAMPLES[n]}SJ.out.tab": format_lines(
            ["chr1", k, k + 90, 1, 1, 0, 5, 0, 30] for k in range(99)
        ),
        f"{SAMPLES[n]}Log.final.out": "  Number of input reads |\t100\n",
    }


def salmon(n):
    def quant(ids, counts, tpm):
        named = {"Length": LENGTHS * (len(ids) // 40), "TPM": tpm, "NumReads": counts}
        return format_lines(build_rows(named.items(), [("Name", ids)]))

    return {
        f"{SAMPLES[n]}/quant.genes.sf": quant(GENES, COUNTS[n], TPM[n]),
        f"{SAMPLES[n]}/quant.sf": quant(TRANSCRIPTS, COUNTS[n].repeat(2), TPM[n].repeat(2)),
        f"{SAMPLES[n]}/cmd_info.json": "{}",
        f"{SAMPLES[n]}/aux_info/ambig_info.tsv": "UniqueCount\tAmbigCount\n" + "1\t2\n" * 900,
    }


def kallisto(n):
    named = {"length": LENGTHS, "eff_length": LENGTHS, "est_counts": COUNTS[n], "tpm": TPM[n]}
    return {
        f"{SAMPLES[n]}/out/abundance.tsv": format_lines(
            build_rows(named.items(), [("target_id", GENES)])
        )
    }


def feature_counts(n):
    named = {"Chr": ["1"] * 40, "Length": LENGTHS, f"bam/{SAMPLES[n]}.bam": COUNTS[n]}
    return {
        f"counts_{SAMPLES[n]}.txt": f"# Program: {n}\n"
        + format_lines(build_rows(named.items(), [("Geneid", GENES)])),
        f"counts_{SAMPLES[n]}.txt.summary": "Status\tx.bam\nAssigned\t5\n",
    }


def rcc(n):
    counts = format_lines(
        build_rows([("Count", COUNTS[n])], [("CodeClass", ["Endogenous"] * 40), ("Name", GENES)]),
        ",",
    )
    head = f"<Header>\n</Header>\n<Sample_Attributes>\nID,{SAMPLES[n]}\n</Sample_Attributes>\n"
    return {f"2031_run_{n}.RCC": f"{head}<Code_Summary>\n{counts}</Code_Summary>\n"}


def written(folder, writer):
    for n in range(len(SAMPLES)):
        for name, content in writer(n).items():
            (folder / "run" / name).parent.mkdir(parents=True, exist_ok=True)
            save_file(folder / "run", name, content)
    return folder / "run"


@pytest.mark.parametrize("writer", [htseq, gzipped, star, salmon, kallisto, feature_counts, rcc])
def test_a_pipelines_folder_is_one_data_set(tmp_path, writer):
    folder = written(tmp_path, writer)
    save_file(folder, "README.txt", "Counted in May.\n")
    sheet = save_file(
        folder, "samples.csv", format_lines([("sample", "class"), *SHEET.items()], ",")
    )
    found = load_dataset_file(folder, sheet)
    assert_cohort(found)
    assert dict(zip(found.dataset.samples, found.dataset.labels, strict=True)) == SHEET
    assert "README.txt" in " ".join(found.notes)


def test_an_archive_a_pattern_and_a_list_give_the_same(tmp_path):
    folder = written(tmp_path, htseq)
    archives = [
        shutil.make_archive(tmp_path / "x", kind, tmp_path, "run") for kind in ("zip", "gztar")
    ]
    shares = []
    digest = load_dataset_file(folder, progress=shares.append).dataset.content_digest
    assert shares == [n / 8 for n in range(8)]
    for source in (*archives, f"{folder}/*.txt", list(folder.iterdir())):
        assert load_dataset_file(source).dataset.content_digest == digest
    with pytest.raises(DataError, match="No file matches"):
        load_dataset_file(f"{folder}/*.csv")


def test_another_measure_is_taken_from_every_file(tmp_path):
    assert_cohort(load_dataset_file(written(tmp_path, kallisto), measure="TPM"), TPM)


def test_files_are_joined_on_their_ids(tmp_path):
    folder = written(tmp_path, htseq)
    path = folder / "kd_8.htseq.txt"
    path.write_text("".join(path.read_text().splitlines(True)[::-1]))
    found = load_dataset_file(folder).dataset
    order = list(map(found.features.index, GENES))
    np.testing.assert_array_equal(found.values[found.samples.index("kd_8"), order], COUNTS[7])
    np.testing.assert_array_equal(found.values[0, order], COUNTS[0])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "".join(text.splitlines(True)[:30]), "cut short, after 30 of 40"),
        (lambda text: text.replace(GENES[3], "OTHER"), f"lacks {GENES[3]} and also has OTHER"),
        (lambda text: text + "EGFP\t5\n", "also has EGFP"),
        (lambda text: "", "empty"),
        (lambda text: text.replace(f"{GENES[9]}\t", f"{GENES[9]}\tx"), "Line 10"),
    ],
)
def test_each_file_that_does_not_fit_is_named(tmp_path, damage, message):
    folder = written(tmp_path, htseq)
    for name in ("ctl_1", "kd_8"):
        path = folder / f"{name}.htseq.txt"
        path.write_text(damage(path.read_text()))
    with pytest.raises(DataError, match=rf"2 of 8.*\n  ctl_1.htseq.txt: .*{message}.*\n  kd_8"):
        load_dataset_file(folder)


def test_a_sheet_that_lists_the_files_gives_the_samples_their_ids(tmp_path):
    folder = written(tmp_path, lambda n: {f"f{n}0e/a{7 - n}c9.counts.tsv": htseq(n).popitem()[1]})
    rows = [(f"a{7 - n}c9.counts.tsv", SAMPLES[n], CLASSES[n]) for n in range(8)]
    sheet = save_file(tmp_path, "s.tsv", format_lines([("File Name", "Sample ID", "Type"), *rows]))
    assert_cohort(load_dataset_file(folder, sheet))


def test_tables_of_several_samples_are_put_side_by_side(tmp_path):
    named = list(zip(SAMPLES, COUNTS, strict=True))
    files = [
        save_file(tmp_path, f"{n}.tsv", format_lines(build_rows(part)))
        for n, part in enumerate((named[:5], named[5:]))
    ]
    assert_cohort(load_dataset_file(files))
    assert_cohort(load_dataset_file(tmp_path))


@pytest.mark.parametrize(
    ("paths", "ids"),
    [
        ("S1.genes.results S11.genes.results", "S1 S11"),
        ("GSM1_a1_raw.txt.gz GSM2_b1_raw.txt.gz", "GSM1_a1 GSM2_b1"),
        ("rat_1.txt rat_2.tsv", "rat_1 rat_2"),
        ("ill/m1/quant.sf well/m1/quant.sf ill/m2/quant.sf", "ill/m1 well/m1 ill/m2"),
        ("A/A.tab B/B.tab", "A B"),
    ],
)
def test_the_id_is_the_part_of_the_path_that_differs(paths, ids):
    assert derive_sample_ids(paths.split()) == ids.split()
