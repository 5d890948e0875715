"""The static site: pages that read without JavaScript, and scripts that rank any other view."""
