"""Who is asking, and how much of the server they may use."""

from dataclasses import dataclass

MB = 2**20


@dataclass(frozen=True)
class Limits:
    """One person's share."""

    active_jobs: int  # queued or running
    active_cells: int  # in those jobs, not yet finished
    stored_jobs: int
    stored_bytes: int  # jobs and uploads
    connections: int  # open streams and calls under way


OWNER_LIMITS = Limits(
    active_jobs=2_000,
    active_cells=2_000_000,
    stored_jobs=10**6,
    stored_bytes=2**60,
    connections=2_000,
)
MEMBER_LIMITS = Limits(
    active_jobs=32, active_cells=5_000, stored_jobs=1_000, stored_bytes=1_024 * MB, connections=100
)


@dataclass(frozen=True)
class Caller:
    """The server's owner, or a member of the class."""

    id: str

    @property
    def is_owner(self) -> bool:
        return self == OWNER

    @property
    def limits(self) -> Limits:
        return OWNER_LIMITS if self.is_owner else MEMBER_LIMITS

    def controls(self, person: str) -> bool:
        """Whether this caller may change what belongs to `person`."""
        return self.is_owner or self.id == person

    def member_seen(self, person: str) -> str | None:
        """Only the owner is told which member a thing belongs to."""
        return person if self.is_owner and person != self.id else None


OWNER = Caller("owner")
