"""What a build did and did not look for, as the summary, the card and the report all say it."""

from stream_curate.model.manifest import Manifest, Options
from stream_curate.rules.rule import Rule
from stream_curate.rules.table import RULES


def rules_in_force(manifest: Manifest) -> list[Rule]:
    """A manifest of 0.2.0 or earlier does not name them, and counts every rule that there was."""
    return [rule for rule in RULES if rule.reason in (manifest.rules or manifest.counts.rejected)]


def unsought(options: Options) -> str:
    """One sentence on what --thorough would add, or nothing."""
    steps = [
        (options.near_duplicates, "copies in other spelling or words"),
        (options.drop_unfit, "unfit rows such as multiple choice"),
    ]
    missing = " and ".join(what for is_done, what in steps if not is_done)
    return missing and f"Not looked for: {missing} (see --thorough)."
