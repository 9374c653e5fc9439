"""Problems that ask only for a proof, which no comparison with a label can judge."""

import re

from stream_curate.rules.fitness.row import Check, Row
from stream_curate.text.questions import PROVE, SEEK, Command

_PROVE, _SEEK = Command(PROVE), Command(f"{SEEK}|express")
_PROVE_IN_CHINESE = re.compile(r"求证|[试请，。：；,.:;\n]证明(?![)）了])|^证明")
_QUESTION = re.compile(r"\bwhat\b|\bhow (?:many|much)\b|[?？]|求(?!证)|计算|多少")


def _asks_only_for_proof(row: Row) -> bool:
    asks = _PROVE.is_in(row.lower) or _PROVE_IN_CHINESE.search(row.lower)
    return bool(asks) and not _SEEK.is_in(row.lower) and not _QUESTION.search(row.lower)


ONLY_PROOF = Check("proof", _asks_only_for_proof, ("Prove|prove|how that|Show:|Show $|strate that|erify that|证",))
