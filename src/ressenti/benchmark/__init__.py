"""The runner: a model and a task in, a result out."""
