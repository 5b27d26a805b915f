"""Which attributes mean what. Each convention is a table; `lookup` lists them in order."""
