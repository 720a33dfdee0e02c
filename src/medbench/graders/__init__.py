"""Who decides an open answer: word matching, or a judge model."""
