"""The errors that users are meant to see."""


class EcnError(Exception):
    """A fault the user can mend. The message names the cause and the cure."""


class NotInstalledError(EcnError):
    def __init__(self, finding: str, cure: str) -> None:
        self.finding, self.cure = finding, cure
        super().__init__(f"{finding} {cure}")
