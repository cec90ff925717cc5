"""Build the files in microsql/genes/data/ from two Debian packages.

apt-get install r-bioc-org.hs.eg.db r-bioc-go.db
python scripts/build_gene_tables.py

The same packages give the same bytes. After an upgrade, update the dates in NOTICE.txt.
"""

import argparse
import gzip
import lzma
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

R_LIBRARY = Path("/usr/lib/R/site-library")
OUTPUT_DIRECTORY = Path(__file__).parent.parent / "microsql" / "genes" / "data"
MIN_SET_SIZE, MAX_SET_SIZE = 15, 500
MAX_JACCARD_INDEX = 0.7

# The two excluded types are regulatory regions and loci that are known only by a phenotype.
GENES = """
select _id, symbol, gene_id, gene_type, gene_name
from genes join gene_info using (_id) join genetype using (_id)
where gene_type not in ('biological-region', 'unknown')
order by symbol, cast(gene_id as integer)
"""
# Where NCBI and Ensembl assign an Ensembl id to different genes, NCBI's assignment is kept.
ENSEMBL_IDS = """
select _id, ensembl_id from ncbi2ensembl
union select _id, ensembl_id from ensembl
where ensembl_id not in (select ensembl_id from ncbi2ensembl)
"""
ALIASES = "select _id, alias_symbol from alias"
PROCESS_GENES = "select distinct go_id, symbol from go_bp_all join gene_info using (_id)"
PROCESS_NAMES = "select go_id, term from go_term where ontology = 'BP'"


def query_database(path: Path, query: str) -> list[tuple]:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(query).fetchall()


def group_values(pairs: list[tuple]) -> dict[object, set[str]]:
    groups = defaultdict(set)
    for key, value in pairs:
        groups[key].add(value)
    return groups


def assign_ensembl_ids(genes: list[tuple], pairs: list[tuple]) -> dict[object, set[str]]:
    """Each gene's Ensembl ids. NCBI gives some ids to a gene and also to a locus that overlaps it.

    Such an id goes to a named gene; then to one without an id of its own; then to one that is no
    read-through transcript; then to one that codes for a protein. Genes that tie keep it.
    """
    facts = {key: rest for key, *rest in genes}
    owners = group_values([(ensembl_id, key) for key, ensembl_id in pairs if key in facts])
    with_own_id = {key for keys in owners.values() if len(keys) == 1 for key in keys}

    def rank_gene(key: object) -> tuple[bool, ...]:
        symbol, entrez_id, gene_type, name = facts[key]
        is_named, is_coding = symbol != f"LOC{entrez_id}", gene_type == "protein-coding"
        return is_named, key not in with_own_id, "readthrough" not in name, is_coding

    return group_values(
        [
            (key, ensembl_id)
            for ensembl_id, keys in owners.items()
            for key in keys
            if rank_gene(key) == max(map(rank_gene, keys))
        ]
    )


def build_gene_table(gene_database: Path) -> list[str]:
    """A line for each gene. NCBI lists previous symbols among the aliases."""
    genes = query_database(gene_database, GENES)
    ensembl_ids = assign_ensembl_ids(genes, query_database(gene_database, ENSEMBL_IDS))
    aliases = group_values(query_database(gene_database, ALIASES))
    lines = ["symbol\tentrez_id\tensembl_id\taliases"]
    for key, symbol, entrez_id, _, _ in genes:
        # LOC and an Entrez id resolves by that id. Commas and pipes would split an alias.
        own = {alias for alias in aliases[key] if not set(alias) & set(',|"')}
        own -= {symbol, f"LOC{entrez_id}"}
        cells = [symbol, entrez_id, "|".join(sorted(ensembl_ids[key])), "|".join(sorted(own))]
        lines.append("\t".join(cells))
    return lines


def build_process_sets(gene_database: Path, go_database: Path) -> list[str]:
    """A GMT line for each biological process, with the genes of its descendants."""
    names = dict(query_database(go_database, PROCESS_NAMES))
    sets = {
        go_id: symbols
        for go_id, symbols in group_values(query_database(gene_database, PROCESS_GENES)).items()
        if go_id in names and MIN_SET_SIZE <= len(symbols) <= MAX_SET_SIZE
    }
    return [
        "\t".join([names[go_id], go_id, *sorted(sets[go_id])])
        for go_id in sorted(select_distinct_sets(sets))
    ]


def select_distinct_sets(sets: dict) -> list[str]:
    """From the largest down, the sets that are not nearly the same as one already selected."""
    keys = sorted(sets, key=lambda key: (-len(sets[key]), key))
    sizes = np.array([len(sets[key]) for key in keys])
    _, genes = np.unique([gene for key in keys for gene in sets[key]], return_inverse=True)
    members = csr_array((np.ones(len(genes), np.float32), genes, np.append(0, sizes.cumsum())))
    shared = (members @ members.T).toarray()
    selected: list[int] = []
    for row, size in enumerate(sizes):
        common = shared[row, selected]
        if not np.any(common > MAX_JACCARD_INDEX * (size + sizes[selected] - common)):
            selected.append(row)
    return [keys[row] for row in selected]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--r-library", type=Path, default=R_LIBRARY)
    parser.add_argument("--output-directory", type=Path, default=OUTPUT_DIRECTORY)
    options = parser.parse_args()
    gene_database = options.r_library.resolve() / "org.Hs.eg.db/extdata/org.Hs.eg.sqlite"
    go_database = options.r_library.resolve() / "GO.db/extdata/GO.sqlite"
    for name, lines in {
        "human_genes.tsv.gz": build_gene_table(gene_database),
        "go_biological_process.gmt.xz": build_process_sets(gene_database, go_database),
    }.items():
        text = "".join(f"{line}\n" for line in lines).encode()
        # The table is read more often, and gzip is faster; xz halves the size of the sets.
        content = gzip.compress(text, mtime=0) if name.endswith(".gz") else lzma.compress(text)
        (options.output_directory / name).write_bytes(content)
        print(f"{name}: {len(lines):,} lines, {len(content):,} bytes")


if __name__ == "__main__":
    main()
