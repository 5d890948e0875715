description: LeBenchmark's 2.7k mix, which adds radio broadcasts to the audiobooks.
extends: base
# Inferred: the thesis names kinds of speech, not corpora, and EPAC is LeBenchmark's only broadcast corpus of this size.
data:
  - name: mls-french
  - name: epac
fairseq:
  optimization:
    max_update: 500000
