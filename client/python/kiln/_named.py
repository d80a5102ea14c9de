"""What the daemon says of a named object."""

from dataclasses import dataclass
from typing import Any

from ._native import ACCESSES, LIFETIMES, decode, decode_optional, listed


@dataclass(frozen=True)
class Named:
    name: str
    owner: str
    durable: bool
    grants: dict[str, str | None]  # "read" or "write", by whom it is shared with
    damage: str | None  # why it cannot be opened
    version: int = 0
    changed: float = 0  # when that version began, as time.time() counts
    replaced: bool = False  # the name has been removed, or is another buffer's now
    mappable: bool = False  # it is in shared memory

    @classmethod
    def _read(cls, named: Any) -> "Named":
        return cls(
            name=decode(named.name),
            owner=decode(named.owner),
            durable=LIFETIMES[named.lifetime] == "durable",
            grants={
                decode(getattr(grant[0], "with")): ACCESSES[grant[0].access]
                for grant in listed(named.grants)
            },
            damage=decode_optional(named.damage),
            version=named.version,
            changed=named.changed_ns / 1e9,
            replaced=named.replaced,
            mappable=named.mappable,
        )
