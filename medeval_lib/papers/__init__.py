"""Papers as data: one folder of printed numbers and facts for each."""
