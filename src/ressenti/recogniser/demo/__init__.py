"""The live demo: a page, and the small server behind it."""
