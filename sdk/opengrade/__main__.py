from opengrade.cli import app

app(prog_name="opengrade")
