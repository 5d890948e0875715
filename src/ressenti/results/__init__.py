"""Tasks and suites as declared, result files, metrics and statistics. Imports no torch."""
