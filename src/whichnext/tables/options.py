"""What the user may say about a file, where the file itself cannot."""

from dataclasses import dataclass

from whichnext.errors import InputError


@dataclass(frozen=True)
class Reading:
    sheet: str | None = None  # a workbook's sheet: its name, or its number from 1
    encoding: str | None = None
    decimal: str | None = None  # "." or ","
    dates: str | None = None  # "dmy" or "mdy"

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError) as error:
            why = f"--encoding {self.encoding} is not a text encoding. Try cp1252."
            raise InputError(why) from error
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.dates not in (None, "dmy", "mdy"):
            raise InputError(f"--dates takes dmy or mdy, not {self.dates!r}.")
