"""Faults that a user can understand and mend. No message holds post text."""


class TridentError(Exception):
    """A fault whose message can be shown as it is."""


class InputError(TridentError):
    """A file, recipe or value that cannot be taken."""


class BundleError(TridentError):
    """A model bundle that is missing, damaged or too new."""


class ProjectError(TridentError):
    """A project that cannot be opened or saved."""


class PassphraseError(ProjectError):
    """A passphrase that is missing or wrong."""


class CancelledError(TridentError):
    """Work that the user stopped."""

    def __init__(self) -> None:
        super().__init__("Cancelled. Nothing was changed.")
