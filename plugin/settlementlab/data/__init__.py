"""Tables, numbers, labels, ground metres, samples and model files."""
