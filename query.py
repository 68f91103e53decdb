"""The query script: `python query.py "How do I park?"` is `sunbae ask`."""

if __name__ == "__main__":
    from sunbae.cli import run

    run("ask")
