"""Model cards, checks, ranking and the site. Imports no torch."""
