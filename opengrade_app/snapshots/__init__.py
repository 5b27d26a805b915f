"""Dataset versions that mirror a file which the caller keeps, in a repository say."""
