"""How many steps a lift writes."""

from typing import Literal

Detail = Literal["concise", "complete", "outline"]
