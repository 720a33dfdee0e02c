"""What is the same for every kind of answer: cleaning a reply, and taking text apart."""
