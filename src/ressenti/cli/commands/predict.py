import json
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def predict(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A recogniser, from `ressenti fit`.")],
    audio: Annotated[list[Path] | None, typer.Argument(help="Audio files, or folders of them.")] = None,
    text: Annotated[list[str] | None, typer.Option(help="For a recogniser that reads text. May be repeated.")] = None,
    split: Annotated[
        bool | None, typer.Option("--split/--whole", help="Cut files at their pauses. By default, long ones only.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="Where its encoder is, if it has moved.")] = None,
    text_model: Annotated[str | None, typer.Option(help="Where its text encoder is, if it has moved.")] = None,
    whisper: Annotated[str | None, typer.Option(help="Transcribe with this Whisper model.")] = None,
    language: Annotated[str | None, typer.Option(help="For Whisper, such as fr. By default, it is detected.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda or cuda:N. By default, a GPU if there is one.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON list and nothing else.")] = False,
) -> None:
    """Recognise the emotion in audio files."""
    from ressenti.recogniser import prediction
    from ressenti.recogniser.report import prediction_report

    found = prediction.predict(
        folder,
        audio or (),
        texts=text or (),
        split=split,
        model=model,
        text_model=text_model,
        whisper=whisper,
        language=language,
        device=device,
    )
    print(json.dumps(found) if as_json else prediction_report(found))
