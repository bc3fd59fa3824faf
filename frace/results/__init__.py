"""Everything that reads stored runs: results, explanations, audits, comparisons, mining and reports."""
