"""What the tuner's decisions mean when they are not rank tests, by `Comparison.test`."""

REASONS = {
    "screening": (
        "A model fitted to the ranks of many candidates did not place it among the leaders; this is an "
        "estimate, not a significance test. Scores are the model's estimates, and lower is better."
    ),
    "rejected": "The target rejected it, which removes a candidate at once. There are no scores to compare.",
}
