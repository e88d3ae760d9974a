"""The one exception that users are meant to see."""


class ImmersiveError(Exception):
    """Bad input or a missing resource. The message names the cause and, if any, the remedy."""

    def __str__(self) -> str:
        # A message may quote its input, which may be one word of a megabyte.
        text = super().__str__()
        return text if len(text) <= 4000 else f"{text[:1000]} ... {text[-1000:]}"
