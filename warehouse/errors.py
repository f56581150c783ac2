"""The one error that users are meant to see."""


class UserError(Exception):
    """A mistake that the user can mend. Its message names the cause and the way out."""
