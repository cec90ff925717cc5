"""Control probes and spike-ins, which measure the assay and which unrelated platforms share."""

import re
from collections.abc import Sequence

from microsql.errors import DataError

CONTROL = re.compile(
    r"""(?ix)
    affx[-_.] | hum_alu | rptr[-_.] | (bio[bc]|biodn?|crex?)[-_.][35m]  # Affymetrix
    | X?[(.][-+.][).](e1a_|eqc|3xslv) | (ge_)?(bright|dark)corner | (e1a_)?r60_ | etg\d+_  # Agilent
    | (lig[-_.])?(pos|neg)_[a-h1-8]\b  # NanoString, and the spike-ins of its miRNA panels
    | (cel[-_.]mir[-_.]?(39|54|238|248|254)|ath[-_.]mir159a|osa[-_.]mir(414|442))(\|0)?$
    | ercc[-_.]?\d{5} | sirv\d | (g?|uni)spike | unisp\d
    | ((neg(ative)?|pos(itive)?)[-_. ]?)?(control|ctrl|blank|empty)([-_. ]?(probe|\d)|[-_. ]\w)
    | (neg(ative)?|pos(itive)?)[-_. ]?(control|ctrl|prb) | (blank|empty|control)$
    | n_(unmapped|multimapping|nofeature|ambiguous)$ | X?__[a-z_]+$  # read counters' totals
    """
)
CODE_CLASS_HEADINGS = ("codeclass", "classname")
CONTROL_CODE_CLASS = re.compile(r"(?i)positive|negative|ligation|spike.?in|purification|binding")
SUFFICIENT_GENE_COUNT = 200
MIN_OVERLAP_PROPORTION = 0.05


def is_control(feature: str) -> bool:
    return CONTROL.match(feature) is not None


def require_overlap(
    shared: Sequence[str], first_count: int, second_count: int, between: str, advice: str
) -> None:
    """Refuse shared ids that are controls, or so few that they agree by accident.

    `between` names the two sides, which have `first_count` and `second_count` features. `advice`
    ends the error message.
    """
    controls = [feature for feature in shared if is_control(feature)]
    gene_count = len(shared) - len(controls)
    if gene_count >= min(
        SUFFICIENT_GENE_COUNT,
        max(MIN_OVERLAP_PROPORTION * min(first_count, second_count), len(controls), 1),
    ):
        return
    besides = (
        f", besides {len(controls):,} control probes or spike-ins such as {controls[0]}, which are "
        "not genes"
        if controls
        else ""
    )
    raise DataError(
        f"{between} share only {gene_count:,} of their {first_count:,} and {second_count:,} "
        f"genes{besides}.{advice}"
    )
