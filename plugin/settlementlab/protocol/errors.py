class Refusal(Exception):
    """Input that cannot be used. The message names the field or feature, the cause and a remedy."""
