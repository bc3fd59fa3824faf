"""What the tuner's decisions mean when they are not rank tests, by `Comparison.test`."""

REASONS = {
    "screening": (
        "A model fitted to the ranks of many candidates did not place it among the leaders; this is an "
        "estimate, not a significance test. Scores are the model's estimates, and lower is better."
    ),
    "halving": (
        "It was in the worse part of the finalists, whose remaining runs went to the better part; this is an "
        "estimate, not a significance test. Scores are the model's estimates, and lower is better."
    ),
    "all-blocks": (
        "The target is deterministic and others did better over all of its instances, so no test was needed. "
        "Scores are rank sums over those instances, and lower is better."
    ),
    "rejected": "The target rejected it, which removes a candidate at once. There are no scores to compare.",
}
