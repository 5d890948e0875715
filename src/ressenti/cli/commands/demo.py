from pathlib import Path
from typing import Annotated

import typer

from ressenti.cli.options import Device, Host, Language, MovedModel, Port

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A recogniser. By default, the shipped one.")
    ] = None,
    model: MovedModel = None,
    text_model: MovedModel = None,
    whisper: Annotated[
        str | None,
        typer.Option(help="A Whisper model, or none. By default none without DIR, else tiny, or small on a GPU."),
    ] = None,
    language: Language = None,
    device: Device = None,
    host: Host = "127.0.0.1",
    port: Port = 7860,
) -> None:
    """Serve a page that recognises emotion as you speak."""
    from ressenti.recogniser.demo.live import open_demo
    from ressenti.recogniser.demo.server import serving

    with serving(host, port, lambda: open_demo(folder, model, text_model, whisper, language, device)) as server:
        print(f"Serving {server.address} until you press Ctrl-C.", flush=True)
        server.serve_forever()
