"""Reading the files that people upload and writing the ones they download. No database here."""
