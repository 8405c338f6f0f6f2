"""One module for each command or group, with its Typer `app`. `cli.app` lists them."""
