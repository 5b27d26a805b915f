"""What `opengrade serve` runs and supervises."""
