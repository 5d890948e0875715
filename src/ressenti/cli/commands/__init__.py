"""One module per command. Each holds a Typer `app`, and imports its work only when it runs."""
