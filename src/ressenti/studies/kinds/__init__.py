"""The five studies. Each says which methods run, and which are set beside which."""
