# These use the tools that `./run.sh test` installs, so their versions are those of CI.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types: [python]
      - id: format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
      - id: types
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^src/
        pass_filenames: false
      - id: imports
        name: import rules
        entry: .venv/bin/lint-imports
        language: system
        files: ^src/
        pass_filenames: false
      - id: no-audio
        name: no audio or checkpoints
        entry: audio and checkpoints are not committed
        language: fail
        files: (?i)\.(wav|flac|mp3|ogg|opus|aiff?|sph|pt)$
