"""The one vocabulary of names of sample annotations. A name suggests a role and proves nothing."""

import re
from functools import lru_cache
from typing import Literal

Role = Literal["sample", "patient", "follow_up", "technical", "clinical"]

NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+")


class NamePattern:
    """`name in pattern` matches the whole name, ignoring case, spaces and punctuation."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._compiled = re.compile(pattern)

    def __contains__(self, name: str) -> bool:
        return self._compiled.fullmatch(normalize_name(name)) is not None


LABEL = NamePattern(r"(sample|true)?(class(es)?|labels?)(name|label)?|target|y")
LABEL_LIKE = NamePattern(
    r"((sample|tumou?r|cancer|cell|disease)?(class|label|type|subtype|group|status|state)"
    r"|condition|diagnosis|phenotype|outcome|response|cancer|disease|tissue|treatment|category)"
    r"(code|id|num(ber|eric)?|int|encoded|binary)?"
)
SAMPLE_ID = NamePattern(
    r"samples?(ids?|names?|no|number|barcode|accession)?|gsm(id)?|geoaccession|barcode"
    r"|cell(id|barcode)?|obsnames|array(id|name)?"
)
PATIENT = NamePattern(
    r"(bcr)?(patient|individual|subject|donor|participant)(id|no|number|(bar)?code|identifier)?"
    r"|case(submitter)?id|u?subjid"
)
# These divide the samples, but are seldom the outcome of a study.
NUISANCE = NamePattern(r"part|split|fold|batch(id)?|sex|gender|age|rep(licate)?|plate|lane|run")
# Numeric columns with these names are annotations, whatever their values.
COVARIATE = NamePattern(
    r"age(years|atdiagnosis)?|stage|grade|bmi|rin|purity|event|censor(ed)?|relapse|recurrence"
    r"|(os|dfs|pfs|rfs|dss|surv(ival)?|overallsurvival|fu|followup|vital)"
    r"(time|status|event|days|months|years)|survival|time(point)?|dose|libsize|sizefactor"
)

# The patterns below are searched in `split_words(name)`.
LIKELY_PATIENT = re.compile(
    r"^(?!.* of )(.* )?"
    r"(patient|individual|u?subj(ect)?|donor|participant|person|case|mouse|rat|animal)"
    r"( ?(submitter|id|no|number|code|identifier|barcode|name|ch))*$"
)
BATCH = re.compile(r"\b(batch|plate) ?(id|no|number|name|ch)?$")
_FOLLOW_UP_WORDS = (
    r"os|dfs|dfi|pfs|pfi|rfs|dss|dmfs|surv(ival)?|vital|event|censor(ed)?|death|dead|alive"
    r"|relapsed?|recurrence|follow.?up"
)
_CLINICAL_WORDS = (
    r"age|sex|gender|bmi|height|weight|smok(er|ing)|dx|diagnosis|stage|grade|size|score|ecog|kps"
    r"|tmb|purity|ploidy|status|outcome|response|clin(ical)?|[eig][ci]50|rcb\d?|hba1c|ki.?67|dose"
)
_TECHNICAL_WORDS = r"batch|plate|rin|run|lane|chip|slide|flow.?cell|scanner|site|cent(er|re)"
FOLLOW_UP = re.compile(rf"\b({_FOLLOW_UP_WORDS}|efs|fu|died|survived|last (contact|seen|visit))\b")
OUTCOME = re.compile(r"(clin(ical)? )?(class|label|status|outcome|response|time( to .*)?)")
CLINICAL = re.compile(rf"\b({_CLINICAL_WORDS})\b")
TECHNICAL = re.compile(
    r"platform|sentrix|hybridi[sz]|sequenc(er|ing)|librar(y|ies)|\bscan|^(clin )?(source|year)$"
    rf"|\b(seq)?({_TECHNICAL_WORDS}|array|lot|kit|pool|lab|laboratory|tss|hospital|institution"
    r"|operator|technician|instrument|machine|protocol|chemistry|prep|extraction|processing"
    r"|processed|date|study|series|cohort|dataset|depth|experiment|expt?|wave|round|shipment"
    r"|freezer|reagent|vendor|facility|clinic|gel|bead|tech(nical)?|collection|pipeline|storage"
    r"|fixation|preservation|order|well|rna (integrity|quality|yield|conc(entration)?)"
    r"|dv|rqn|rqi|rine|pmi|isch(a)?emi[ac]|reads|mapped|mapping|qc)s?(id|no|name|num(ber)?)?\b"
)
# These overrule a technical word, as in `biopsy_site` and `date_of_birth`.
BIOLOGICAL = re.compile(
    r"tumou?r|biopsy|primary|anatom|metasta|body|disease|relapse|recurr|death|birth|diagnos"
    r"|follow|invasion|germinal|status|result|respon|outcome|\barm\b|\b(tissue|organ) site"
    r"|\b(study|cohort|exp(t|eriment)?|protocol|series|dataset) group\b"
)
# A study, a lab or a hospital numbers its patients, but may have a number itself.
ISSUED_ID = re.compile(r"\b(study|lab(oratory)?|hospital|clinic|cohort|library) ?(id|no|num|code)")
# For searching among gene ids, so it omits words such as KIT. It is valid in polars too.
ANNOTATION_WORD = (
    rf"(?i)\b({_FOLLOW_UP_WORDS}|{_CLINICAL_WORDS}|{_TECHNICAL_WORDS}|patient|subject|donor"
    r"|time|days?|weeks?|months?|years?|yrs?|percent|pct)\b"
)
# The two halves of a follow-up time that a sheet splits by the event status.
END_OF_FOLLOW_UP = re.compile(r"death|last (follow ?up|fu|contact|seen|visit|known alive)")
TIME_UNIT = re.compile(r"\b(d)ays?\b|\b(w)(?:ee)?ks?\b|\b(m)(?:o|onth|th)s?\b|\b(y)(?:ea)?rs?\b")
# In a yes-or-no column with such a name, yes is the absence of the event.
EVENT_ABSENCE = re.compile(
    r"\bsurviv(ed|or|ing)\b|\b(alive|living)\b|free\b(?! surv| int| time)"
    r"|\b(no|without) (event|relapse|recurrence|progression|metastasis)"
)
# With such a name, conventions differ on whether 1 is the event.
EVENT_AMBIGUITY = re.compile(
    r"cens|cnsr|(alive|living|free) (status|event|(or )?dead)|dead .*alive"
)
TISSUE_TYPE = NamePattern(r".*(sample|tissue|specimen)type(ch1)?|tissue(ch1)?")


def normalize_name(name: str) -> str:
    """`name` in lower case, with only its letters and digits."""
    return NOT_ALPHANUMERIC.sub("", name).casefold()


def split_words(name: str) -> str:
    """The words of `name` in lower case, separated by single spaces, without digits."""
    return " ".join(WORD_BOUNDARY.sub(" ", name).lower().split())


@lru_cache(maxsize=4096)
def get_role(name: str) -> Role | None:
    """The role that the annotation's `name` suggests, or None if no word of it is known."""
    words = split_words(name)
    if name in SAMPLE_ID:
        return "sample"
    if name in PATIENT or LIKELY_PATIENT.search(words):
        return "patient"
    if is_technical(name):
        return "technical"
    if FOLLOW_UP.search(words):
        return "follow_up"
    return "clinical" if CLINICAL.search(words) or BIOLOGICAL.search(words) else None


def is_technical(name: str) -> bool:
    """Whether `name` says how samples were handled, as opposed to what the patients are like."""
    words = split_words(name)
    return "batch" in words or bool(TECHNICAL.search(words) and not BIOLOGICAL.search(words))


def restates_outcome(name: str) -> bool:
    """Whether `name` is that of follow-up, or has no word but one for an outcome."""
    return get_role(name) == "follow_up" or bool(OUTCOME.fullmatch(split_words(name)))


def may_name_patients(name: str) -> bool:
    """Whether an annotation called `name` could hold patient ids."""
    return not is_technical(name) or bool(ISSUED_ID.search(split_words(name)))
