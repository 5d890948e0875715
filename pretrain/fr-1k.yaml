description: LeBenchmark's 1k mix, about 1,100 hours of French audiobooks, for `base`.
extends: base
data:
  - name: mls-french
fairseq:
  optimization:
    max_update: 200000  # as Alisamir's thesis reports. Inferred: that every other setting is fairseq's published one.
