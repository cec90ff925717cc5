"""What the names of a table's columns, and the ids of samples and features, say about them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile

from microsql.data import column_roles as roles
from microsql.data.column_roles import NamePattern

SAMPLED_ID_COUNT = 300

FILE = NamePattern(r".*(files?|path)(names?|ids?|uuid)?|(uu|gu)id|fastq\d?|bam|folder|dir(ectory)?")
PLAIN_ID = NamePattern(r"name|id")
ROW_ID = NamePattern(r"|id|name|index|rownames?|rowid|unnamed0|indexlevel0")
FEATURE_ID = NamePattern(
    r"(ens(embl)?|entrez|hugo|hgnc|ncbi)?(genes?|probes?(set)?|features?|transcript|symbol)"
    r"(ids?|names?|symbol|accession(number)?)?|idref|ensembl(id)?|entrez(id)?|hybridizationref"
    r"|(tracking|target|clone|protein|mirna|olink)id|mirna|varnames"
)
DESCRIPTION = NamePattern(r"(gene)?(description|title)")
FEATURE_METADATA = NamePattern(
    r"(gene|transcript|exon|tx|eff(ective)?)?(length|len|width|start|end|stop)(position|bp)?"
    r"|chr(om(osome)?)?(name)?|seqnames?|strand|locus(link)?(id)?|gc(content)?|gweight|tax(on)?id"
    r"|(log2?)?(fc|foldchange)|basemean|aveexpr|logcpm|lfcse|(adj)?[pq]val(ue)?|padj|fdr"
    r"|.*detection(pval(ue)?)?\d*|total|sum|(mean|average|avg|median)(?!signal)[a-z]*|stat|stdev"
    r"|gc(pct|percent)|(n|num)exons|exoncount|copies|(sd|sem?|std(err|dev)?)\d*"
    r"|.*(log2?fc|foldchange|[pq]val|padj).*"
)
# Beside a fold change or a p-value, these are statistics too.
TEST_RESULT = NamePattern(r".*(log2?fc|foldchange|[pq]val|padj|fdr).*")
STATISTIC = NamePattern(r"[tbfz](stat(istic)?|score|value)?|lr|lods|score|se|disp.*|maxcooks|rank")
AGGREGATE = NamePattern(r".*(mean|average|avg|median).*")
PADDING = NamePattern(r"(unnamed|column)\d+|[xv]?\d{0,3}")
# What counting programs and spreadsheets add to the genes.
SUMMARY = (
    r"^((X?[_.]+)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|EWEIGHT"
    r"|X?_+[a-z][A-Za-z_]+|(?i:N[_.](unmapped|multimapping|noFeature|ambiguous)"
    r"|unassigned_\w+|(grand )?totals?([ _.](reads|counts))?))$"
)
SAMPLE_ACCESSION = re.compile(r"GSM\d|[SED]R[RX]\d|(TCGA|GTEX)[-.]|(?i:sample|patient)[ _.-]?\d")
GENE_ACCESSION = re.compile(
    r"ENS[A-Z]*[GT]\d|ILMN_|AFFX|[NX][MR]_\d|.*_at$|A_\d\d_P|MIMAT\d|cg\d{8}|FBgn\d|AT\dG\d"
)
FEATURE_ACCESSION = re.compile(
    rf"{GENE_ACCESSION.pattern}|(?i:gene|feature)[ _.-]?\d|(?i:mt)[-.]|(?i:(\w{{3}}[-.])?mir)[-.]\d"
)
CORRUPTED_ID = (
    r"(?i)^((\d{1,2}[-. ]+(m[aä]r|mrz|sept?|o[ck]t|de[cz]|nov|feb|apr)|(mar|sep|oct|dec)-\d\d)"
    r"(-\d+)?|\d{4}-\d\d-\d\d.*|\d\d?[/.]\d\d?[/.]\d{4}|\d[.,]\d+E\+\d\d)$"
)
UNIT = re.compile(
    r"[(\[].*[)\]]|units?:?|[-=_]{3,}|%|a\.?u\.?|(years|months|days)|[kmnµ]?g(/\w+)?|[cm]m"
    r"|(log(2|10)?[ _(]*)?(norm\w*[ _]|raw[ _])?(tpm|[fr]pkm|cpm|counts?|reads|ratio|intensity"
    r"|signal|expression|values?)\W*1?\)?|log(2|10)?",
    re.IGNORECASE,
)
SYMBOL = re.compile(r"[A-Z][A-Z\d]{1,9}([-.]\w{1,5}|orf\d+)?(\|\d+)?$|[A-Z][a-z]{1,6}\d\w{0,4}$")


def get_stem(name: str) -> str:
    """What the ids of one series share."""
    return re.sub(r"\d", "", name)


def find_common_prefix(texts: Iterable[str]) -> str:
    same = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return "".join(letters[0] for letters in same)


def find_common_suffix(texts: Iterable[str]) -> str:
    return find_common_prefix(text[::-1] for text in texts)[::-1]


def compute_match_proportion(pattern: re.Pattern[str], ids: Sequence[str | None]) -> float:
    """The proportion of the ids that the pattern matches, estimated on some from all over."""
    sampled = ids[:: 1 + len(ids) // SAMPLED_ID_COUNT]
    return sum(bool(pattern.match(name or "")) for name in sampled) / max(1, len(sampled))


def are_gene_ids(ids: Sequence[str | None]) -> bool:
    """Accessions, or symbols. Those of samples are a few series, such as T1, T2, N1, N2."""
    stems = {get_stem(name or "") for name in ids[:: 1 + len(ids) // SAMPLED_ID_COUNT]}
    are_symbols = len(stems) >= 12 and compute_match_proportion(SYMBOL, ids) > 0.6
    return are_symbols or compute_match_proportion(FEATURE_ACCESSION, ids) > 0.5


def is_heading(name: str) -> bool:
    kinds: tuple[NamePattern, ...] = (roles.LABEL, roles.LABEL_LIKE, roles.SAMPLE_ID, roles.PATIENT)
    kinds += (ROW_ID, FEATURE_ID, DESCRIPTION)
    return bool(roles.normalize_name(name)) and any(name in kind for kind in kinds)


def generate_sample_ids(n: int) -> list[str]:
    return [f"s{number:03}" for number in range(1, n + 1)]


def generate_feature_ids(n: int) -> list[str]:
    return [f"g{number:04}" for number in range(1, n + 1)]


def deduplicate_ids(ids: Sequence[str]) -> list[str]:
    """Later copies of an id end in __2, __3 and so on."""
    taken = set(ids)
    if len(taken) == len(ids):
        return list(ids)
    copies: Counter[str] = Counter()
    result = []
    for name in ids:
        copies[name] += 1
        while copies[name] > 1 and f"{name}__{copies[name]}" in taken:
            copies[name] += 1
        result.append(name if copies[name] == 1 else f"{name}__{copies[name]}")
    return result
