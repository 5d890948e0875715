from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A recogniser, from `ressenti fit`.")],
    model: Annotated[str | None, typer.Option(help="Where its encoder is, if it has moved.")] = None,
    text_model: Annotated[str | None, typer.Option(help="Where its text encoder is, if it has moved.")] = None,
    whisper: Annotated[
        str | None, typer.Option(help="A Whisper model, or none. By default tiny on a CPU, and small on a GPU.")
    ] = None,
    language: Annotated[str | None, typer.Option(help="For Whisper, such as fr. By default, it is detected.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda or cuda:N. By default, a GPU if there is one.")] = None,
    host: Annotated[str, typer.Option(help="The default answers this machine only.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 7860,
) -> None:
    """Serve a page that recognises emotion as you speak."""
    from ressenti.recogniser.demo.live import open_demo
    from ressenti.recogniser.demo.server import serving

    with serving(host, port, lambda: open_demo(folder, model, text_model, whisper, language, device)) as server:
        print(f"Serving {server.address} until you press Ctrl-C.", flush=True)
        server.serve_forever()
