from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def extract(
    model: Annotated[str, typer.Argument(help="A fairseq .pt file, a folder, a hub name, or mel, mfcc or egemaps.")],
    audio: Annotated[list[Path], typer.Argument(help="Audio files, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder that receives one <stem>.npy per file.")],
    precision: Annotated[str, typer.Option(help="float32 or bf16.")] = "float32",
    device: Annotated[str | None, typer.Option(help="cpu, cuda or cuda:N. By default, a GPU if there is one.")] = None,
) -> None:
    """Write a frozen model's features: layers x frames x width."""
    from ressenti.encoders import arrays

    written = arrays.extract(model, audio, out, precision=precision, device=device)
    print(f"wrote {written[0]}" if len(written) == 1 else f"wrote {len(written)} arrays in {out}")
