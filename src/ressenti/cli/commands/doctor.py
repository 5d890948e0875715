import typer

app = typer.Typer()


@app.command()
def doctor() -> None:
    """Report versions, device, fairseq, corpora and free disk."""
    from ressenti.doctor import report

    print(report())
