"""Tables, figures and the results folder. Scaling and rounding happen here and nowhere else."""
