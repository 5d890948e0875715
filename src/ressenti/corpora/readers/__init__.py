"""One module per corpus, each with a `read(root)` that takes the folder as its owners ship it and yields items."""
