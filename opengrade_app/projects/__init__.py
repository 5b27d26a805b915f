"""Projects, which hold everything else."""
