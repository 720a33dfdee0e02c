"""What a reply holds besides its answer: echoes of the prompt, remarks and error messages."""
